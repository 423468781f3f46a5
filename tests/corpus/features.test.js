// What real models show of the API, beyond their outputs.
import { expect, test } from "@jest/globals";
import { inspectModel, loadModel } from "tensorlane";
import { corpusModel, importChecker, readCorpusFile } from "../support/corpus.js";
import { failure, statisticsOf, withModel } from "../support/expectations.js";

const { readTensors } = await importChecker();
const WASM = { backend: "wasm", threads: 1 };

const pathOf = (name) => corpusModel(name).path;
const inputsOf = (name, index = 0) =>
  Promise.all(corpusModel(name).cases[index].steps.map(({ inputs }) => readTensors(inputs, readCorpusFile)));
const only = (tensors) => Object.values(tensors)[0];
const indexOfMost = (data) => data.indexOf(Math.max(...data));

test.each([
  ["posenet_decoder", "PosenetDecoderOp", /Edge TPU.*without the decoder/],
  ["planestrike_tf_agents", "FlexMultinomial", /Convert the model again/],
])("%s is refused by name, and can still be inspected", async (name, operator, advice) => {
  const message = await failure("unsupported-operator", () => loadModel(pathOf(name)));
  expect(message).toContain(operator);
  expect(message).toMatch(advice);
  const info = await inspectModel(pathOf(name));
  expect(info).toMatchObject({ unsupported: [operator], problem: { code: "unsupported-operator", message } });
  expect(info.operators.map((each) => each.name).sort()).toEqual(corpusModel(name).ops.toSorted());
  expect(info.inputs.map((each) => each.name).sort()).toEqual(Object.keys(corpusModel(name).cases[0].steps[0].inputs));
});

test("the bird classifier names what it sees", async () => {
  const [pixels] = await inputsOf("mobilenet_v2_inat_bird_quant");
  await withModel(pathOf("mobilenet_v2_inat_bird_quant"), WASM, async (model) => {
    const { prediction } = await model.run(only(pixels).data, { dequantize: true });
    expect(indexOfMost(prediction.data)).toBe(923);
    expect(model.outputs[0].labels[923]).toMatch(/^Ara macao/);
    expect(Math.abs(prediction.data.reduce((sum, each) => sum + each) - 1)).toBeLessThan(0.2);
  });
});

test("an SSD's outputs have their true shapes", async () => {
  const { outputs } = await inspectModel(pathOf("ssd_mobilenet_v1_coco_quant"));
  expect(outputs.map(({ shape }) => shape)).toEqual([[1, 10, 4], [1, 10], [1, 10], [1]]);
});

test("a fork of a wake-word model starts afresh, and so does a reset", async () => {
  const steps = await inputsOf("wake_word_okay_nabu_v2");
  const listen = async (model) => {
    const heard = [];
    for (const inputs of steps) heard.push(await model.run(inputs));
    return heard;
  };
  await withModel(pathOf("wake_word_okay_nabu_v2"), WASM, async (model) => {
    const first = await listen(model);
    const fork = await model.fork();
    expect(await listen(fork)).toEqual(first);
    await fork.dispose();
    await model.reset();
    expect(await listen(model)).toEqual(first);
  });
});

test("a Keras loop compiles its body once, whatever its length", async () => {
  const [inputs] = await inputsOf("gen_lstm_while");
  await withModel(pathOf("gen_lstm_while"), WASM, async (model) => {
    await model.run(inputs);
    const { stages } = statisticsOf(model);
    expect(stages).toBeLessThan(10);
    await model.run(inputs);
    expect(statisticsOf(model).stages).toBe(stages);
  });
});
