// The chat example, as a child process, on optimum's export of its model.
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import { root } from "../../scripts/lib/paths.js";
import { killPrograms, Program, startExample } from "../examples/programs.js";
import { PATIENCE_MS } from "./child.js";
import { modelFolder } from "./folders.js";

const CAPITAL = "What is the capital of France?\n";
const STORY = "Write a long story about a dragon.\n";

const scratch = mkdtempSync(join(tmpdir(), "tensorlane-chat-"));
let folder, wholeStory;
beforeAll(async () => {
  folder = await modelFolder("smollm2", "q4");
  wholeStory = (await converse(STORY)).stdout;
}, PATIENCE_MS);
afterEach(killPrograms);
afterAll(() => rmSync(scratch, { recursive: true }));

const startChat = (model = folder) => startExample("generation/chat.js", ["--model", model], { stdio: "pipe" });

function converse(lines, model) {
  const chat = startChat(model);
  chat.stdin.end(lines);
  return chat.ended;
}

test("it answers each line, remembers the chat, and ends with its input", async () => {
  const { status, stdout } = await converse(`${CAPITAL}\nWhich country did I ask about?\n`);
  expect(stdout).toMatch(/Paris.*\n\n.*France/s);
  expect(status).toBe(0);
});

test("a signal stops an answer, the chat goes on, and a signal at the prompt ends it", async () => {
  const chat = startChat();
  chat.stdin.write(STORY);
  await chat.prints(/^> \w+ /);
  chat.kill("SIGINT");
  const [, stopped] = await chat.prints(/^(.*)\n\n> $/s);
  expect(wholeStory.slice(0, stopped.length)).toBe(stopped);
  expect(stopped.length).toBeLessThan(wholeStory.length / 2);
  chat.stdin.write(CAPITAL);
  await chat.prints(/Paris.*\n\n> $/s);
  expect((await chat.kill("SIGINT")).status).toBe(0);
});

test("on a terminal, the key Ctrl-C does the same", async () => {
  const inTerminal = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
  const command = [process.execPath, join(root, "examples/generation/chat.js"), "--model", folder];
  const chat = new Program("python3", ["-c", inTerminal, ...command], { stdio: "pipe" });
  await chat.prints(/> /);
  chat.stdin.write(STORY);
  await chat.prints(/dragon\.\s+\w+ /);
  chat.stdin.write("\x03");
  const [, stopped] = await chat.prints(/dragon\.(.*)> /s);
  expect(stopped.length).toBeLessThan(wholeStory.length / 2);
  chat.stdin.write(CAPITAL);
  await chat.prints(/Paris.*> /s);
  chat.stdin.write("\x03");
  expect((await chat.ended).status).toBe(0);
});

test("a model cannot send escapes to the terminal", async () => {
  for (const name of ["onnx", "config.json", "generation_config.json", "tokenizer_config.json"])
    symlinkSync(join(folder, name), join(scratch, name));
  const tokenizer = JSON.parse(readFileSync(join(folder, "tokenizer.json"), "utf8"));
  const hostile = { type: "Replace", pattern: { String: "Paris" }, content: "\x1b[2J\x9b1m\r\x07\u202eParis" };
  tokenizer.decoder = { type: "Sequence", decoders: [tokenizer.decoder, hostile] };
  writeFileSync(join(scratch, "tokenizer.json"), JSON.stringify(tokenizer));
  expect((await converse(CAPITAL, scratch)).stdout).toContain(" [2J1mParis");
});

test("a folder without a model is an error of one line", async () => {
  const { status, stderr } = await converse("", join(root, "docs"));
  expect(stderr).toMatch(/^Loading .*\nerror: .*\n$/);
  expect(status).toBe(1);
});
