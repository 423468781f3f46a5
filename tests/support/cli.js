// Runs the built `tensorlane` command as a process, in a folder of its own.
import { afterAll, expect } from "@jest/globals";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { elementwise, Op, writeModel } from "./tflite.js";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

export async function finished(child) {
  const [stdout, stderr, [status]] = await Promise.all([
    child.stdout && text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { status, stdout, stderr };
}

/** A folder that lasts as long as the test file. A command is a list of arguments, or a string of them. */
export function workspace() {
  const folder = mkdtempSync(join(tmpdir(), "tensorlane-cli-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  const words = (command) => (Array.isArray(command) ? command : command.split(" "));
  const start = (command, options) => spawn(process.execPath, [CLI, ...words(command)], { cwd: folder, ...options });

  function write(files) {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  }

  function cli(command, input) {
    const child = start(command);
    child.stdin.end(input);
    return finished(child);
  }

  /** Expects success, and gives what `--json` prints. */
  async function json(command, input) {
    const result = await cli([...words(command), "--json"], input);
    expect(result).toMatchObject({ status: 0 });
    return JSON.parse(result.stdout);
  }

  /** Expects a failure with this exit code and no result, and gives the message. */
  async function refusal(status, command, input) {
    const result = await cli(command, input);
    expect(result).toMatchObject({ status, stdout: "" });
    return result.stderr;
  }

  /** Runs the command where writing fails once a file has a kilobyte or two, as it would on a full disk. */
  function withSmallFiles(command) {
    const args = ["-c", 'ulimit -f 2 && exec "$@"', "sh", process.execPath, CLI, ...words(command)];
    return finished(spawn("sh", args, { cwd: folder }));
  }

  return { folder, start, write, cli, json, refusal, withSmallFiles };
}

/** A model that gives its input "x" back as "y", so that a test sees what the command made of a file. */
export function identity(tensor, rest = {}) {
  const { tensors, ...graph } = elementwise(Op.RESHAPE, ["x"], tensor);
  const shape = { name: "shape", dtype: "int32", shape: [tensor.shape.length], data: Int32Array.from(tensor.shape) };
  const operators = [{ op: Op.RESHAPE, inputs: [0, 2], outputs: [1] }];
  return writeModel({ ...graph, tensors: [...tensors, shape], operators, ...rest });
}

/** Each output is the negative of the input "x". */
export const fan = (names, shape, rest) =>
  writeModel({
    tensors: ["x", ...names].map((name) => ({ name, shape })),
    inputs: [0],
    outputs: names.map((_name, index) => index + 1),
    operators: names.map((_name, index) => ({ op: Op.NEG, inputs: [0], outputs: [index + 1] })),
    ...rest,
  });
