// The `tensorlane` command. docs/cli.md is its manual.
import { quoted } from "../../errors.js";
import { parseArguments } from "./arguments.js";
import type { Command, List, Result } from "./command.js";
import { bench } from "./commands/bench.js";
import { detect } from "./commands/detect.js";
import { diagnose } from "./commands/diagnose.js";
import { embed } from "./commands/embed.js";
import { exportCommand } from "./commands/export.js";
import { inspect } from "./commands/inspect.js";
import { run } from "./commands/run.js";
import { segment } from "./commands/segment.js";
import { badUsage, exitCodeOf } from "./failure.js";
import { commandHelp, overview } from "./help.js";
import { printerOf } from "./printer.js";
import { guardStreams, report } from "./terminal.js";
import { version } from "./version.js";

const COMMANDS = new Map<string, Command>([
  ["inspect", inspect],
  ["run", run],
  ["detect", detect],
  ["segment", segment],
  ["bench", bench],
  ["diagnose", diagnose],
  ["embed", embed],
  ["export", exportCommand],
]);

const HELP_WORDS = ["help", "--help", "-h"];

const help = (lines: string[]): Result => ({ json: { help: lines.join("\n") }, lines });

async function dispatch([name, ...rest]: string[], list: List, asJson: boolean): Promise<Result> {
  if (name === undefined) throw badUsage(`A command is missing.\n\n${overview(COMMANDS).join("\n")}`);
  if (name === "--version" || name === "-v") return { json: { version: version() }, lines: [version()] };
  if (HELP_WORDS.includes(name)) {
    const topic = rest.find((word) => !HELP_WORDS.includes(word));
    return topic === undefined ? help(overview(COMMANDS)) : dispatch([topic, "--help"], list, asJson);
  }
  const command = COMMANDS.get(name);
  if (!command) throw badUsage(`There is no command ${quoted(name)}. The commands are ${quoted(...COMMANDS.keys())}`);
  const parsed = parseArguments(name, command.options, rest);
  return parsed === "help"
    ? help(commandHelp(name, command))
    : command.run(parsed.operands, parsed.values, list, asJson);
}

/** `--json` is taken out first, so that it also applies to a mistake in the other arguments. */
async function main(args: string[]): Promise<number> {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const others = args.filter((arg, index) => arg !== "--json" || index > end);
  const asJson = others.length < args.length;
  const printer = printerOf(asJson);
  try {
    const result = await dispatch(others, printer.list, asJson);
    printer.end(result);
    return result.failure ? exitCodeOf(result.failure) : 0;
  } catch (thrown) {
    const error = report(thrown);
    printer.end({ json: { error }, lines: [] });
    return exitCodeOf(error.code);
  }
}

guardStreams();
const exitCode = await main(process.argv.slice(2));
// Unlike process.exit(), this lets a slow pipe take all of the output.
process.exitCode ??= exitCode;
