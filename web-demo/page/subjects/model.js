// One model's file: an example's, or a visitor's own.
import { loadModel } from "tensorlane";
import { imageToTensor } from "tensorlane/vision";
import { isScores, labelsOf } from "../answers.js";
import { generate } from "../inputs/generated.js";
import { findImageInput, RANGES, rangesFor } from "../inputs/image-input.js";
import { offerRanges } from "../views/controls.js";
import { showDetails } from "../views/details.js";
import { byId, offer } from "../views/dom.js";
import { openModel } from "./open.js";
import { nameOf, pictureTasks, SOUND_TASK } from "./tasks.js";

/**
 * @typedef {import("tensorlane").Model} Model
 * @typedef {import("../inputs/sources.js").Input} Input
 * @typedef {import("../answers.js").Answer} Answer
 * @typedef {import("./tasks.js").Task} Task
 * @typedef {{ title: string, read(model: Model, input: Input, signal: AbortSignal): Promise<Answer> }} View
 */

/** With these codes a task says that it cannot read a model. */
const REFUSALS = ["invalid-input", "invalid-option"];

/** @implements {import("../demo.js").Subject} */
export class ModelSubject {
  #source;
  #externalData;
  #task;
  /** @type {Awaited<ReturnType<typeof openModel>> | undefined} */
  #opened;
  /** @type {import("tensorlane").Signature & { name?: string, image?: import("../inputs/image-input.js").ImageInput }} */
  #signature;
  /** @type {{ source: string, views: View[] } | undefined} the ways to show an answer, which the first run finds */
  #known;

  /**
   * @param {string} name
   * @param {File | string} source
   * @param {{ externalData?: Record<string, File>, task?: Task }} options the files chosen with it, or an example's task
   */
  constructor(name, source, { externalData, task }) {
    this.name = name;
    [this.#source, this.#externalData, this.#task] = [source, externalData, task];
  }

  /** @param {import("tensorlane").SourceOptions} options */
  async read(options) {
    this.#opened ??= await openModel(this.#source, { ...options, externalData: this.#externalData });
    options.signal.throwIfAborted();
    const { info } = this.#opened;
    offer(byId("signature"), Object.keys(info.signatures));
    const name = Object.keys(info.signatures)[byId("signature").selectedIndex];
    const { inputs, outputs } = name === undefined ? info : info.signatures[name];
    const image = findImageInput(inputs);
    const ranges = this.#task ? [] : await rangesFor(image);
    options.signal.throwIfAborted();
    [this.#signature, this.#known] = [{ name, inputs, outputs, image }, undefined];
    offerRanges(ranges);
    showDetails([{ ...this.#opened, signature: this.#signature }]);
    const takesSound = inputs.length === 1 && inputs[0].sampleRate !== undefined;
    this.sources = [...(image ? ["photo", "webcam"] : takesSound ? ["sound"] : []), "generated"];
    this.hasOtherInputs = inputs.length > 1;
  }

  /** @param {import("tensorlane").LoadOptions} options */
  async load(options) {
    const { file, info } = this.#opened;
    if (!info.problem) return loadModel(file, { ...options, externalData: this.#externalData });
    // The only option that can be wrong is the list of files, and the message names those that are missing.
    const message = info.problem.message.replace(
      / The option "externalData".*/s,
      " Choose or drop all its files together.",
    );
    throw Object.assign(new Error(message), { code: info.problem.code, isFinal: true });
  }

  get #pixels() {
    return this.#task?.pixels ?? RANGES[byId("range").value];
  }

  /** @param {Input} input */
  async #tensorsOf({ picture }) {
    const { inputs, image } = this.#signature;
    const tensor = picture && (await imageToTensor(picture, image.info, { fit: "stretch", ...this.#pixels }));
    return inputs.map((info, index) =>
      tensor && index === image.index ? tensor : generate(info, byId("pattern").value),
    );
  }

  /**
   * @param {Model} model
   * @param {Input} input
   * @param {AbortSignal} signal
   */
  async #run(model, input, signal) {
    return model.run(await this.#tensorsOf(input), { signature: this.#signature.name, dequantize: true, signal });
  }

  /**
   * @param {Task} task
   * @returns {View}
   */
  #viewOf({ title, run }) {
    const read = (model, { picture, sound }, signal) =>
      run(model, picture ?? sound, { ...(picture && this.#pixels), signature: this.#signature.name, signal });
    return { title, read };
  }

  /**
   * Finds the ways to show an answer, with the most informative first: a task that reads the model, then the labels of
   * its outputs, and then their values.
   * @param {Model} model
   * @param {Input} input
   * @param {AbortSignal} signal
   * @returns {Promise<{ views: View[], first: Answer }>}
   */
  async #explore(model, input, signal) {
    const { outputs, image } = this.#signature;
    const plain = (title, show) => ({ title, show, read: async (...call) => show(await this.#run(...call)) });
    const plots = outputs.map((info) =>
      plain(`Values of ${nameOf(info)}`, (tensors) => ({ kind: "plot", tensor: tensors[info.name] })),
    );
    const known = input.sound ? SOUND_TASK : input.picture && this.#task;
    if (known) {
      const view = this.#viewOf(known);
      return { views: input.sound ? [view] : [view, ...plots], first: await view.read(model, input, signal) };
    }
    for (const view of (input.picture ? pictureTasks(this.#signature, image) : []).map((task) => this.#viewOf(task))) {
      try {
        return { views: [view, ...plots], first: await view.read(model, input, signal) };
      } catch (error) {
        if (!REFUSALS.includes(error.code)) throw error;
        await model.reset();
      }
    }
    const tensors = await this.#run(model, input, signal);
    const lists = outputs.filter((info) => isScores(info, tensors[info.name], Boolean(image) && outputs.length === 1));
    const labels = lists.map((info) =>
      plain(`Top labels of ${nameOf(info)}`, (each) => labelsOf(info, each[info.name])),
    );
    const views = [...labels, ...plots];
    return { views, first: views[0]?.show(tensors) };
  }

  /**
   * @param {Model} model
   * @param {Input} input
   * @param {AbortSignal} signal
   */
  async answer(model, input, signal) {
    // Only the webcam's frames follow on from each other.
    if (input.source !== "webcam" || this.#known?.source !== "webcam") await model.reset();
    // A task may refuse the numbers that one range gives, and read those of another.
    const range = byId("range").value;
    if (this.#known?.source !== input.source || this.#known.range !== range) {
      const { views, first } = await this.#explore(model, input, signal);
      signal.throwIfAborted();
      this.#known = { source: input.source, range, views };
      offer(
        byId("view"),
        views.map(({ title }) => title),
      );
      if (byId("view").selectedIndex <= 0) return first;
      await model.reset();
    }
    return this.#known.views[byId("view").selectedIndex]?.read(model, input, signal);
  }

  /**
   * @param {Input} input
   * @param {AbortSignal} signal
   */
  async trial({ still }, signal) {
    const tensors = await this.#tensorsOf({ picture: still });
    return (model) => model.run(tensors, { signature: this.#signature.name, signal });
  }
}
