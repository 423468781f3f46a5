// Fuzzes the readers: `npm run fuzz -- [--minutes 20] [reader...]`. Without minutes it replays what was once found, and
// runs a short, seeded round.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { SEEDS } from "../tests/fuzz/seeds.js";
import { sampleSeed } from "../tests/support/sample.js";
import { buildNative } from "./lib/cmake.js";
import { root } from "./lib/paths.js";
import { runLogged } from "./lib/progress.js";
import { main, onEveryCore } from "./lib/shell.js";
import { installToolchain } from "./lib/toolchain.js";

const SHORT_ROUND = 3000;
const MOST_BYTES = 16_384;

/**
 * @param {string} folder
 * @param {Uint8Array[]} files
 */
function fill(folder, files) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  files.forEach((file, index) => writeFileSync(join(folder, String(index)), file));
}

await main(async () => {
  const { values, positionals } = parseArgs({ options: { minutes: { type: "string" } }, allowPositionals: true });
  const unknown = positionals.find((name) => !(name in SEEDS));
  if (unknown) throw new Error(`${unknown} is not one of ${Object.keys(SEEDS).join(", ")}`);
  const minutes = Number(values.minutes ?? 0);
  const toolchain = await installToolchain();
  const folder = await buildNative(toolchain, "fuzzer", { optimized: minutes > 0 });
  const env = { UBSAN_OPTIONS: "print_stacktrace=1", ...toolchain.env, TENSORLANE_SCHEMAS: join(folder, "generated") };

  /** @type {{ name: string, seedCount: number, args: string[] }[]} */
  const rounds = [];
  for (const name of positionals.length > 0 ? positionals : Object.keys(SEEDS)) {
    const [corpus, seeds] = [join(folder, "corpus", name), join(folder, "seeds", name)];
    const files = (await SEEDS[name]()).filter(({ length }) => length <= MOST_BYTES);
    fill(seeds, files);
    // A long run goes on from the corpus of the last.
    if (minutes === 0 || !existsSync(corpus)) fill(corpus, []);
    const length =
      minutes > 0
        ? [`-max_total_time=${60 * minutes}`]
        : [`-seed=${sampleSeed ?? 1}`, `-runs=${files.length + SHORT_ROUND}`, "-verbosity=0"];
    const limits = [`-max_len=${MOST_BYTES}`, "-len_control=0", "-timeout=25", `-artifact_prefix=${folder}/${name}-`];
    const inputs = [corpus, seeds, join(root, "tests/fuzz/findings", name)].filter(existsSync);
    const args = [...length, ...limits, "-print_funcs=0", "-print_final_stats=1", ...inputs];
    rounds.push({ name, seedCount: files.length, args });
  }

  /** @type {string[]} */
  const failed = [];
  await onEveryCore(rounds, async ({ name, seedCount, args }) => {
    const options = { log: `fuzz-${name}`, title: `Fuzzing ${name}, from ${seedCount} seeds`, env };
    await runLogged(options, join(folder, "fuzzer"), args).catch((error) => {
      console.error(error.message);
      failed.push(`tests/fuzz/findings/${name}`);
    });
  });
  if (failed.length > 0) throw new Error(`Mend what the fuzzer found, and keep its input in ${failed.join(" or ")}`);
});
