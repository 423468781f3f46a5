// Does a command's work for one input file, or for each of many.
import type { Model } from "#tensorlane";
import type { List, Result } from "./command.js";
import { badUsage, explain, type FailureCode, FileFailure } from "./failure.js";
import { nameOf } from "./files.js";
import { isFolder, type Kind, listFiles } from "./inputs/folders.js";
import { nameClaimer, oneOfFiles, stemOfInput } from "./outputs/names.js";
import { progress, report, withoutSecrets } from "./terminal.js";
import { shown } from "./text.js";

export const MANY_HELP = "With several files or a folder, a bad file is reported and the rest go on.";

export interface Turn {
  path: string;
  isOneOfMany: boolean;
  /** Gives a stem for the names of saved files, which is the input's title unless that is taken or `isKept`. */
  claimStem: (isKept?: (stem: string) => boolean) => string;
  isInput: (path: string) => boolean;
}

export interface Files {
  operands: readonly string[];
  /** What to look for in a folder, and the folder of results, as `listFiles` takes them. */
  kinds: readonly Kind[];
  results?: string | undefined;
  /** Matches the messages that are about the model, if they come before any file has worked. */
  aboutModel?: RegExp;
}

const FATAL: readonly FailureCode[] = ["invalid-option", "invalid-model", "unsupported-operator", "write-failed"];

/** Whether the next file would fail in the same way. */
function isFatal(thrown: unknown, aboutModel: RegExp | undefined): boolean {
  const { code, message } = explain(thrown);
  return !(thrown instanceof FileFailure) && (FATAL.includes(code) || Boolean(aboutModel?.test(message)));
}

async function areMany([first, second]: readonly string[]): Promise<boolean> {
  return second !== undefined || (first !== undefined && (await isFolder(first)));
}

export async function eachFile(
  model: Model,
  { operands, kinds, results, aboutModel }: Files,
  list: List,
  work: (turn: Turn) => Promise<Result>,
): Promise<Result> {
  if (operands.filter((operand) => operand === "-").length > 1) throw badUsage('Only one input can be "-"');
  const isOneOfMany = await areMany(operands);
  const files = await listFiles(operands, kinds, results);
  const isInput = oneOfFiles(results === undefined ? [] : files.map(({ path }) => path));
  const claim = nameClaimer(files.map(({ title }) => stemOfInput(title)));
  const failures: FailureCode[] = [];
  for (const [index, { path, title, failure }] of files.entries()) {
    if (failure && files.length === 1) throw failure;
    // A file that fails takes its stem too, so that mending it does not rename the results of others.
    const own = stemOfInput(title);
    const stem = failure ? own : claim(own);
    const claimStem: Turn["claimStem"] = (isKept) => (isKept?.(stem) ? claim(own, isKept) : stem);
    const turn = { path, isOneOfMany, claimStem, isInput };
    if (!isOneOfMany) return work(turn);
    progress("Running", `${index + 1} of ${files.length}`);
    const input = withoutSecrets(path);
    try {
      if (failure) throw failure;
      const { json, lines } = await work(turn);
      list({ json: { input, ...json }, lines: [shown(input), ...lines.map((line) => `  ${line}`)] });
    } catch (thrown) {
      if (isFatal(thrown, index > failures.length ? undefined : aboutModel)) throw thrown;
      const error = report(thrown, nameOf(path));
      failures.push(error.code);
      list({ json: { input, error }, lines: [] });
    }
    await model.reset();
  }
  const { length: failed } = failures;
  return { json: { failed }, lines: failed ? [`${failed} of ${files.length} files failed`] : [], failure: failures[0] };
}
