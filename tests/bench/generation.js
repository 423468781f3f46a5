// Times SmolLM2-135M and whisper-tiny beside onnxruntime-web and wllama, in one Chromium. It needs Linux.
import { parseArgs } from "node:util";
import { main } from "../../scripts/lib/shell.js";
import { count, counts } from "./flags.js";
import { decoding, longGeneration, prompting, transcribing } from "./generation-turns.js";
import { openGenerator, provide } from "./generators.js";
import { withRig } from "./rig.js";
import { median } from "./statistics.js";
import { align, threadsTitle } from "./table.js";
import { alternate } from "./turns.js";

const PEERS = ["onnxruntime", "wllama"];
/** optimum's plain export, and onnxruntime-genai's with GroupQueryAttention. */
const DECODERS = ["smollm2", "smollm2-gqa"];

const perSecond = (tokens) => (ms) => `${((1000 * tokens) / ms).toFixed(1)} tokens/s`;

/** `turn` makes the function that times a contender once, and `format` shows that time. */
const ROWS = {
  q4: { models: DECODERS, dtype: "q4", turn: decoding, format: perSecond(1) },
  prompt: { models: DECODERS, dtype: "q4", turn: prompting, format: perSecond(256) },
  float: { models: DECODERS, dtype: "fp32", turn: decoding, format: perSecond(1) },
  whisper: { models: ["whisper"], dtype: "fp32", turn: transcribing, format: (ms) => `${(ms / 1000).toFixed(2)} s` },
  long: { models: DECODERS, dtype: "q4", isAlone: true },
};

const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;

function contendersOf(name, { runtimes, models: wanted }) {
  const { models, dtype, isAlone } = ROWS[name];
  const onOnnx = runtimes.filter((runtime) => runtime === "tensorlane" || (runtime === "onnxruntime" && !isAlone));
  const contenders = models
    .filter((model) => wanted.includes(model))
    .flatMap((model) => onOnnx.map((runtime) => ({ runtime, model, dtype })));
  const hasWllama = runtimes.includes("wllama") && dtype === "q4" && !isAlone;
  return hasWllama ? [...contenders, { runtime: "wllama", model: "Q4_1 GGUF" }] : contenders;
}

async function checkThreads(generator, threads) {
  const used = await generator.call("countThreads");
  if (used !== threads) throw new Error(`${generator.runtime} ran on ${threadsTitle(used)}, not ${threads}.`);
}

/** A speed is the median over the rounds of the peer's time divided by ours. Memory is compared with onnxruntime-web's. */
function tabulate(results, format) {
  const lines = results.map(({ runtime, model, times, now, own, peak }) => {
    const peers = PEERS.map((peer) =>
      results.find((each) => each.runtime === peer && (peer === "wllama" || each.model === model)),
    );
    const compare = (peer, ratio) => (runtime === "tensorlane" && peer ? ratio(peer).toFixed(2) : "-");
    const speeds = peers.map((peer) => compare(peer, () => median(times.map((ms, round) => peer.times[round] / ms))));
    const memory = Object.entries({ now, own, peak }).flatMap(([when, bytes]) => [
      megabytes(bytes),
      compare(peers[0], (peer) => bytes / peer[when]),
    ]);
    return [`${runtime}, ${model}`, format(median(times)), ...speeds, ...memory];
  });
  const titles = [
    "",
    "median",
    ...PEERS.map((peer) => `x ${peer}`),
    "process",
    "of ort's",
    "own",
    "of ort's",
    "peak",
    "of ort's",
  ];
  return align([titles, ...lines]);
}

async function compare(rig, { turn, format }, contenders, threads, rounds) {
  const generators = [];
  for (const contender of contenders) generators.push(await openGenerator(rig, contender, threads));
  const turns = generators.map(turn).map((time) => async (round) => (await rig.cpu.idle(), [await time(round)]));
  const times = await alternate(turns, rounds);
  const memories = await Promise.all(generators.map(({ memory }) => memory()));
  const results = generators.map((generator, index) => ({ ...generator, ...memories[index], times: times[index] }));
  for (const generator of generators) await checkThreads(generator, threads).finally(generator.close);
  return tabulate(results, format);
}

async function generateAtLength(rig, contenders, threads) {
  const lines = [["", "ms a token at first", "at last", "mean", "slowest", "stages", "heap growth", "cache"]];
  for (const contender of contenders) {
    const generator = await openGenerator(rig, contender, threads);
    const { early, late, mean, slowest, stages, growth, cache } = await longGeneration(generator, rig.cpu);
    const times = [early, late, mean, slowest].map((ms) => ms.toFixed(1));
    lines.push([contender.model, ...times, String(stages), megabytes(growth), megabytes(cache)]);
    await checkThreads(generator, threads).finally(generator.close);
  }
  return align(lines);
}

function names(flag, text, known) {
  const unknown = text?.split(",").find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`--${flag} takes some of ${known.join(", ")}, not "${unknown}".`);
  return text?.split(",") ?? known;
}

await main(async () => {
  const flags = ["rows", "runtimes", "models", "threads", "rounds"];
  const { values } = parseArgs({ options: Object.fromEntries(flags.map((flag) => [flag, { type: "string" }])) });
  const [threadCounts, rounds] = [counts("threads", values.threads ?? "1,2"), count("rounds", values.rounds ?? "3")];
  const chosen = {
    runtimes: names("runtimes", values.runtimes, ["tensorlane", ...PEERS]),
    models: names("models", values.models, [...DECODERS, "whisper"]),
  };
  const rows = names("rows", values.rows, Object.keys(ROWS))
    .map((name) => ({ name, contenders: contendersOf(name, chosen) }))
    .filter(({ contenders }) => contenders.length > 0);

  await withRig(await provide(rows.flatMap(({ contenders }) => contenders)), async (rig) => {
    console.log(`Chromium ${rig.browser.version}. A core's peak is ${rig.peak.toFixed(1)} G multiply-adds/s.`);
    for (const { name, contenders } of rows) {
      for (const threads of threadCounts) {
        const lines = ROWS[name].isAlone
          ? await generateAtLength(rig, contenders, threads)
          : await compare(rig, ROWS[name], contenders, threads, rounds);
        console.log([`\n${name}, ${threadsTitle(threads)}`, ...lines].join("\n"));
      }
    }
  });
});
