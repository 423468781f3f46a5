// Programs for transformers.js on Tensorlane. child.js runs each in a process of its own.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { transformers } from "../../examples/generation/transformers.js";

const { cat, DynamicCache, env, InterruptableStoppingCriteria, pipeline, Tensor } = transformers;
env.allowRemoteModels = false;

const readFloats = (path) => new Float32Array(new Uint8Array(readFileSync(path)).buffer);
const rowsOf = (tensor) => tensor.tolist().map((row) => row.map(Number));

/** Gives the model, and a function that gives the new tokens of each prompt, up to the one that ends its text. */
async function loadWriter({ folder, dtype, threads }) {
  const { is_encoder_decoder: hasEncoder } = await transformers.AutoConfig.from_pretrained(folder);
  const options = { dtype, session_options: { intraOpNumThreads: threads } };
  const { model, tokenizer } = await pipeline(hasEncoder ? "text2text-generation" : "text-generation", folder, options);
  tokenizer.padding_side = hasEncoder ? "right" : "left";
  async function write(prompts, settings) {
    const inputs = tokenizer(prompts, { padding: true });
    const rows = rowsOf(await model.generate({ ...inputs, do_sample: false, ...settings }));
    return rows
      .map((row) => row.slice(hasEncoder ? 1 : inputs.input_ids.dims[1]))
      .map((row) => row.slice(0, row.indexOf(tokenizer.eos_token_id) + 1 || undefined));
  }
  return { model, write };
}

/** Generates for one batch after another, on one model. */
export async function writeGreedily(source, { batches, count }) {
  const { write } = await loadWriter(source);
  const results = [];
  for (const prompts of batches) results.push(await write(prompts, { max_new_tokens: count }));
  return results;
}

/** The same for Whisper, whose batches have the seconds of speech to hear. It leaves out the special tokens. */
export async function hearGreedily({ folder, threads }, { batches, count, speech }) {
  const options = { dtype: "fp32", session_options: { intraOpNumThreads: threads } };
  const { model, processor, tokenizer } = await pipeline("automatic-speech-recognition", folder, options);
  const sound = readFloats(speech);
  const start = tokenizer.convert_tokens_to_ids([
    "<|startoftranscript|>",
    "<|en|>",
    "<|transcribe|>",
    "<|notimestamps|>",
  ]);
  const results = [];
  for (const durations of batches) {
    const features = [];
    for (const seconds of durations) features.push((await processor(sound.slice(0, 16_000 * seconds))).input_features);
    // transformers.js would make this start for one row only.
    const settings = { decoder_input_ids: durations.map(() => start), max_new_tokens: count };
    const rows = rowsOf(await model.generate({ inputs: cat(features), ...settings }));
    const end = model.config.eos_token_id;
    results.push(rows.map((row) => row.slice(0, row.indexOf(end) + 1 || undefined).filter((token) => token < end)));
  }
  return results;
}

/** Starts 1,000 tokens, and has a timer interrupt them after the fifth. Then it generates again. */
export async function interrupt(source, { batches: [prompts], count }) {
  const { write } = await loadWriter(source);
  const stopper = new InterruptableStoppingCriteria();
  // A streamer is given the prompt first.
  let [made, madeAtTimer] = [-1, undefined];
  function stop() {
    madeAtTimer = made;
    stopper.interrupt();
  }
  const streamer = { put: () => ++made === 5 && setTimeout(stop), end() {} };
  const settings = { min_new_tokens: 1000, max_new_tokens: 1000, stopping_criteria: stopper, streamer };
  const [stopped] = await write(prompts, settings);
  return { stopped, madeAtTimer, afterwards: await write(prompts, { max_new_tokens: count }) };
}

/** Gives the tokens of a long generation, and the engine's statistics after each hundred, from the first token on. */
export async function writeAtLength(source, prompt, count) {
  const { model, write } = await loadWriter(source);
  const read = () => model.sessions.model.handler[Symbol.for("tensorlane.statistics")]();
  const statistics = [];
  let made = -1;
  const streamer = { put: () => ++made % 100 === 1 && statistics.push(read()), end: () => statistics.push(read()) };
  const [tokens] = await write([prompt], { min_new_tokens: count, max_new_tokens: count, streamer });
  return { tokens, statistics: await Promise.all(statistics) };
}

function fromHalf(bits) {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return NaN;
  return sign * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25);
}

/** The logits of all but the padding. Where there is no Float16Array, those in float16 come as their bits. */
function unpadded({ data, dims: [, length, size] }, mask) {
  const values = data instanceof Uint16Array ? Float32Array.from(data, fromHalf) : data;
  const isReal = mask.flatMap((row) => row.slice(-length));
  return values.filter((_, index) => isReal[Math.floor(index / size)]);
}

function distance(ours, theirs) {
  if (ours.length !== theirs.length) throw new Error(`There are ${ours.length} logits, not ${theirs.length}.`);
  let [worst, squares, largest] = [0, 0, 0];
  theirs.forEach((value, index) => {
    worst = Math.max(worst, Math.abs(ours[index] - value));
    squares += (ours[index] - value) ** 2;
    largest = Math.max(largest, Math.abs(value));
  });
  if (!Number.isFinite(squares)) throw new Error("A logit is not finite.");
  return { worst, rms: Math.sqrt(squares / theirs.length), largest };
}

/** Takes the steps that logits.py recorded, and gives the distance from its logits at each, beside its own `spread`. */
export async function followSteps(source, recording) {
  const { model } = await loadWriter(source);
  const tensor = (rows) => new Tensor("int64", rows.flat().map(BigInt), [rows.length, rows[0].length]);
  const [cache, results] = [new DynamicCache(), []];
  for (const { input_ids, attention_mask, spread } of JSON.parse(readFileSync(join(recording, "steps.json"), "utf8"))) {
    const inputs = { input_ids: tensor(input_ids), attention_mask: tensor(attention_mask), past_key_values: cache };
    const { logits, ...present } = await model.forward(inputs);
    for (const [name, value] of Object.entries(present)) cache[name.replace("present", "past_key_values")] = value;
    const theirs = readFloats(join(recording, `${results.length}.f32`));
    results.push({ ...distance(unpadded(logits, attention_mask), theirs), spread });
  }
  return results;
}
