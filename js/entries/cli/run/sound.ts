// Runs a model over a whole sound, a window at a time.
import type { Tensor, TensorInfo } from "#tensorlane";
import type { Classification } from "#vision";
import { quoted } from "../../../errors.js";
import { at } from "../../../util/values.js";
import { waveformOf } from "../../audio/input.js";
import { axisOfLabels, meanScores } from "../../audio/scores.js";
import { runWindows, windowingOf, type WindowRun } from "../../audio/windows.js";
import { bestClasses } from "../../vision/task.js";
import type { Result } from "../command.js";
import { badUsage } from "../failure.js";
import type { InputFile } from "../files.js";
import { assignShapes } from "../inputs/assign.js";
import { readSound, secondsText, warnIfShort } from "../inputs/audio.js";
import { refuseIdleOptions } from "../inputs/gather.js";
import { type Output, rankingLines, rankOutputs, realTensorOf, requireRanking } from "../outputs/ranking.js";
import { progress } from "../terminal.js";
import { numberText, table } from "../text.js";
import { type Findings, type Setup, WINDOW_OPTIONS } from "./options.js";

const outputIn = ({ outputs }: WindowRun, info: TensorInfo): Output => ({
  name: info.name,
  info,
  tensor: outputs[info.name] as Tensor,
});

async function listen({ model, signature, values }: Setup, file: InputFile): Promise<WindowRun[]> {
  refuseIdleOptions(new Set(["sound"]), values);
  const zero = (Object.keys(WINDOW_OPTIONS) as (keyof typeof WINDOW_OPTIONS)[]).find((name) => values[name] === 0);
  if (zero) throw badUsage(`--${zero} must be above 0`);
  const declared = at(signature.inputs, 0);
  const info = { ...declared, shape: assignShapes([declared], values.shape ?? []).get(declared) ?? declared.shape };
  const waveform = waveformOf(info);
  const { samples: all, sampleRate, offset } = await readSound(file, info, values);
  const samples = all.subarray(0, Math.max(Math.round((values.duration ?? Infinity) * sampleRate), 1));
  const windowing = windowingOf(waveform, sampleRate, values);
  warnIfShort(file, samples.length, windowing.length ?? 0);

  const options = { signature: values.signature, dequantize: !values.raw };
  const runs: WindowRun[] = [];
  for await (const run of runWindows(model, waveform, { samples, sampleRate }, windowing, options)) {
    progress("Running", `${Math.floor((100 * run.end * sampleRate) / samples.length)}%`);
    runs.push({ ...run, start: run.start + offset, end: run.end + offset });
  }
  return runs;
}

/** Joins an output of every window along a new first axis. */
function stacked(runs: readonly WindowRun[], info: TensorInfo): Output {
  const parts = runs.map((run) => outputIn(run, info).tensor);
  const { dtype, shape, data: first } = at(parts, 0);
  if (parts.some((part) => part.shape.join() !== shape.join())) {
    const fix = "Select other outputs with --output, or one window with --offset and --duration";
    throw badUsage(`The shape of ${quoted(info.name)} differs from one window to the next. ${fix}`);
  }
  const data = new (first.constructor as new (length: number) => unknown[])(parts.length * first.length);
  let filled = 0;
  for (const part of parts) for (const item of part.data) data[filled++] = item;
  return { name: info.name, info, tensor: { dtype, shape: [parts.length, ...shape], data } as Tensor };
}

const classText = ({ index, label, score }: Classification) => `${label ?? `#${index}`} ${numberText(score, 3)}`;

/** Ranks the classes of each window as `classifyAudio` does, and those of the whole sound by their mean over time. */
function classesOver(runs: readonly WindowRun[], info: TensorInfo, labels: TensorInfo["labels"], setup: Setup): Result {
  // The model's own labels are dropped if ranking has found that they do not fit.
  const best = (scores: number[]) =>
    bestClasses("run", scores, { minScore: info.minScore }, { ...setup.ranking, labels });
  const total = runs.reduce((sum, { start, end }) => sum + end - start, 0);
  const means: number[] = [];
  const windows = runs.map((run) => {
    const { start, end } = run;
    const scores = meanScores(realTensorOf(outputIn(run, info)), info, labels);
    scores.forEach((score, index) => (means[index] = (means[index] ?? 0) + (score * (end - start)) / total));
    return { start, end, classes: best(scores) };
  });
  const classes = best(means);
  const rows = windows.map((each) => [secondsText(each.start), ...each.classes.map(classText)]);
  const span = `${secondsText(at(runs, 0).start)} to ${secondsText(at(runs, runs.length - 1).end)}`;
  const lines = ["Windows", ...table(rows), `Mean of ${span}`, ...rankingLines([classes])];
  return { json: { windows, classes }, lines: runs.length > 1 ? lines : [] };
}

export async function runOnSound(setup: Setup, file: InputFile): Promise<Findings> {
  const { wanted, ranking } = setup;
  const runs = await listen(setup, file);
  const byWindow = runs.map((run) => wanted.map((info) => outputIn(run, info)));
  const ranked = byWindow.map((outputs) => rankOutputs(outputs, ranking));
  const rankings = at(ranked, 0).map((first, output) => first && ranked.flatMap((each) => each[output] ?? []));
  requireRanking(at(byWindow, 0), rankings, ranking);
  const outputs = runs.length > 1 ? wanted.map((info) => stacked(runs, info)) : at(byWindow, 0);

  // If several outputs may hold scores, each is shown by itself.
  const [scores, rival] = at(byWindow, 0).filter((_output, index) => rankings[index]);
  const labels = ranking.labels ?? scores?.info.labels;
  const fitting = scores && axisOfLabels(scores.tensor.shape, labels) >= 0 ? labels : undefined;
  if (scores && !rival && (fitting || scores.tensor.shape.at(-1) !== 1)) {
    return { outputs, rankings, reading: classesOver(runs, scores.info, fitting, setup) };
  }
  return {
    outputs,
    rankings,
    reading: { json: { windows: runs.map(({ start, end }) => ({ start, end })) }, lines: [] },
  };
}
