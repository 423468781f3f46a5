import type { Command } from "./command.js";
import { EXIT_CODE_HELP } from "./failure.js";
import { table } from "./text.js";

export function overview(commands: ReadonlyMap<string, Command>): string[] {
  return [
    "Usage: tensorlane <command> [options]",
    "",
    ...table([...commands].map(([name, { summary }]) => [name, summary])),
    "",
    '"tensorlane <command> --help" lists its options, and "tensorlane --version" prints the version.',
    "",
    EXIT_CODE_HELP,
  ];
}

export function commandHelp(name: string, { summary, operands, details, options }: Command): string[] {
  const rows = Object.entries(options).map(([key, { placeholder = "", help }]) => [`--${key} ${placeholder}`, help]);
  return [
    `Usage: tensorlane ${name} ${operands} [options]`,
    "",
    `${summary}.`,
    details,
    "",
    ...table([...rows, ["--json", "Print JSON"], ["--help", "Print this"]]),
  ];
}
