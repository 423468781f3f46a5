import { publicPart } from "../../../util/redact.js";
import { at } from "../../../util/values.js";
import { seconds, whole } from "../arguments.js";
import type { Command } from "../command.js";
import { badUsage } from "../failure.js";
import { gatherInputs, INPUT_HELP, INPUT_OPTIONS, sourceRows } from "../inputs/gather.js";
import { MODEL_OPTIONS, placementText, signatureOf, splitOperands, withModel } from "../model.js";
import { progress } from "../terminal.js";
import { millisecondsText, section, shown } from "../text.js";

const MAX_RUNS = 1_000_000;

const OPTIONS = {
  time: seconds("How long to measure. Default: 3"),
  runs: whole(1, MAX_RUNS, "Measure so many runs instead"),
  warmup: whole(0, MAX_RUNS, "Runs after the first that are not measured. Default: those of half a second"),
  ...INPUT_OPTIONS,
  ...MODEL_OPTIONS,
};

/**
 * Gives the milliseconds of each run. It does `runs` runs, or else as many as start within `time` seconds and at least
 * one.
 */
async function measure(
  task: string,
  run: () => Promise<unknown>,
  runs: number | undefined,
  time = 0,
): Promise<number[]> {
  const times: number[] = [];
  const start = performance.now();
  let share = runs === 0 ? 1 : 0;
  while (share < 1 && times.length < MAX_RUNS) {
    progress(task, `${Math.floor(100 * share)}%`);
    const before = performance.now();
    await run();
    const after = performance.now();
    times.push(after - before);
    share = runs === undefined ? (after - start) / (1000 * time) : times.length / runs;
  }
  return times;
}

function statisticsOf(times: readonly number[]): Record<"min" | "median" | "mean" | "p90" | "max", number> {
  const sorted = Float64Array.from(times).sort();
  const quantile = (share: number) => {
    const place = share * (sorted.length - 1);
    const [below, above] = [at(sorted, Math.floor(place)), at(sorted, Math.ceil(place))];
    return below + (above - below) * (place % 1);
  };
  const mean = sorted.reduce((sum, time) => sum + time) / sorted.length;
  return { min: quantile(0), median: quantile(0.5), mean, p90: quantile(0.9), max: quantile(1) };
}

export const bench: Command<typeof OPTIONS> = {
  summary: "Measure how long a model takes to load and to run",
  operands: "<model> [input...]",
  details: `${INPUT_HELP} Those without a file are generated.`,
  options: OPTIONS,
  async run(operands, options) {
    const [source, files] = splitOperands(operands);
    const { signature, runs, warmup, time = 3 } = options;
    if (runs !== undefined && "time" in options) throw badUsage("Pass either --runs or --time, not both");
    const start = performance.now();
    return withModel(source, options, async (model) => {
      const load = performance.now() - start;
      const inputs = await gatherInputs(signatureOf(model, signature).inputs, files, { ...options, generate: true });
      const run = () => model.run(inputs.tensors, { signature });
      const first = at(await measure("Running", run, 1), 0);
      await measure("Warming up", run, warmup, 0.5);
      const times = await measure("Measuring", run, runs, time);

      const { placement } = model;
      const statistics = statisticsOf(times);
      const rows = (values: Record<string, number>) =>
        Object.entries(values).map(([name, value]) => [name, millisecondsText(value)]);
      return {
        json: { placement, inputs: inputs.sources, runs: times.length, milliseconds: { load, first, ...statistics } },
        lines: [
          `${shown(publicPart(source))} on ${placementText(placement)}`,
          ...section("Inputs", sourceRows(inputs)),
          ...section("Start", rows({ load, "first run": first })),
          ...section(times.length === 1 ? "1 run" : `${times.length} runs`, rows(statistics)),
        ],
      };
    });
  },
};
