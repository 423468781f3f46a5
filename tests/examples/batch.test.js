import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { Redis } from "ioredis";
import { classesOf, folderOfModels, image, RANGE } from "./files.js";
import { killPrograms, startExample, until } from "./programs.js";
import { startRedis } from "./redis.js";

let folder, redis;
beforeEach(async () => {
  folder = folderOfModels();
  mkdirSync(join(folder, "photos"));
  redis = await startRedis(folder);
});
afterEach(async () => {
  await killPrograms();
  rmSync(folder, { recursive: true });
});

const start = (script, ...args) =>
  startExample(`batch/${script}`, args, { cwd: folder, env: { ...process.env, REDIS_URL: redis.url } });
const submit = (...args) => start("submit.js", ...args);

async function startWorker(model, ...args) {
  const worker = start("worker.js", model, RANGE, ...args);
  await worker.prints(/Waiting for jobs/);
  return worker;
}

/** One after another, each in the middle of a job. */
async function killWorkersAtWork(count) {
  for (let kills = 0; kills < count; kills++) {
    const victim = await startWorker("endless.tflite", "--lock=1");
    await victim.prints(/Started/);
    expect(await victim.kill("SIGKILL")).toMatchObject({ status: "SIGKILL" });
    expect(victim.stdout).not.toMatch(/Finished|Failed/);
  }
}

/** Writes images, and gives the results that are due, in the order of `resultsOf`. */
function writePhotos(count) {
  return Array.from({ length: count }, (_, id) => {
    const file = join("photos", `${String(id).padStart(2, "0")}.png`);
    writeFileSync(join(folder, file), image(id));
    return { file, classes: classesOf(id) };
  });
}

async function resultsOf(submitter) {
  const { status, stdout } = await submitter.ended;
  const lines = stdout.split("\n").filter(Boolean).sort();
  return { status, results: lines.map((line) => JSON.parse(line)) };
}

/** The files of which a worker has said `verb`. */
const logged = ({ stdout }, verb) => [...stdout.matchAll(new RegExp(`^${verb} "(.*?)"`, "gm"))].map(([, file]) => file);

async function jobsInRedis() {
  const client = new Redis(redis.url);
  try {
    return (await client.keys("bull:classify:????????-????-????-????-????????????")).length;
  } finally {
    client.disconnect();
  }
}

test("workers classify a folder between them, each image once, and leave no job behind", async () => {
  const results = writePhotos(30);
  writeFileSync(join(folder, "photos/notes.txt"), "not submitted");
  const workers = [await startWorker("colours.tflite"), await startWorker("colours.tflite")];
  expect(await resultsOf(submit("photos", "--window=8"))).toEqual({ status: 0, results });
  expect(await jobsInRedis()).toBe(0);

  for (const worker of workers) expect(await worker.kill("SIGTERM")).toMatchObject({ status: 0, stderr: "" });
  expect(workers.flatMap((worker) => logged(worker, "Started")).sort()).toEqual(results.map(({ file }) => file));
});

test("a job whose worker is killed in the middle of it, five times, is finished by another", async () => {
  const results = writePhotos(1);
  const submitter = submit("photos");
  await killWorkersAtWork(5);
  await startWorker("colours.tflite", "--lock=2");
  expect(await resultsOf(submitter)).toEqual({ status: 0, results });
});

test("a job that loses a sixth worker is reported as failed", async () => {
  const [{ file }] = writePhotos(1);
  const submitter = submit("photos");
  await killWorkersAtWork(6);
  await startWorker("colours.tflite", "--lock=2");
  expect(await resultsOf(submitter)).toEqual({
    status: 1,
    results: [{ file, error: expect.stringMatching(/stalled/) }],
  });
});

test("while one worker is stuck the others go on, and take its job once it is killed", async () => {
  const results = writePhotos(10);
  const submitter = submit("photos");
  const victim = await startWorker("endless.tflite", "--lock=2");
  await victim.prints(/Started .*\n/);
  const survivor = await startWorker("colours.tflite", "--lock=2");
  await submitter.prints(/(.*\n){9}/);
  await victim.kill("SIGKILL");

  expect(await resultsOf(submitter)).toEqual({ status: 0, results });
  await survivor.kill("SIGTERM");
  expect(logged(survivor, "Finished")).toContain(logged(victim, "Started")[0]);
});

test("a worker that is told to stop finishes what it has started", async () => {
  const results = writePhotos(60);
  const submitter = submit("photos");
  const first = await startWorker("colours.tflite");
  await first.prints(/Started/);
  expect(await first.kill("SIGTERM")).toMatchObject({ status: 0, stderr: "" });
  expect(logged(first, "Finished")).toEqual(logged(first, "Started"));

  await startWorker("colours.tflite");
  expect(await resultsOf(submitter)).toEqual({ status: 0, results });
});

test("only a window of jobs is in Redis, and they are added again if it loses them", async () => {
  const results = writePhotos(10);
  const idle = await startWorker("colours.tflite", "--queue=other");
  const submitter = submit("photos", "--window=3");
  await until(async () => (await jobsInRedis()) >= 3);
  expect(await jobsInRedis()).toBe(3);

  await redis.restart();
  await startWorker("colours.tflite");
  expect(await resultsOf(submitter)).toEqual({ status: 0, results });
  // The worker from before the restart has reconnected too.
  expect(await resultsOf(submit("photos", "--queue=other"))).toEqual({ status: 0, results });
  await idle.kill("SIGTERM");
  expect(logged(idle, "Finished")).toHaveLength(10);
});

test("a worker can be stopped while Redis is down", async () => {
  writePhotos(1);
  const worker = await startWorker("colours.tflite");
  await submit("photos").ended;
  await redis.kill();
  await until(() => worker.stderr.includes("warning: "));
  expect(await worker.kill("SIGTERM")).toMatchObject({ status: 0 });
});

test("a bad file fails at its first attempt, and the others are classified", async () => {
  const results = writePhotos(2);
  writeFileSync(join(folder, "photos/bad.jpg"), "no pixels here");
  mkdirSync(join(folder, "photos/folder.png"));
  const worker = await startWorker("colours.tflite");
  const submitter = submit("photos");
  expect(await resultsOf(submitter)).toEqual({
    status: 1,
    results: [
      ...results,
      { file: join("photos", "bad.jpg"), error: expect.stringMatching(/not a JPEG, PNG, WebP, GIF or BMP file/) },
      { file: join("photos", "folder.png"), error: expect.stringMatching(/EISDIR/) },
    ],
  });
  expect(submitter.stderr).toContain("error: 2 of 4 image(s) failed");
  await worker.kill("SIGTERM");
  expect(logged(worker, "Failed")).toEqual([join("photos", "bad.jpg")]);
});

test.each([
  ["submit.js", [], /^error: usage: /],
  ["submit.js", ["photos"], /^error: There is no JPEG, PNG, WebP, GIF or BMP in photos/],
  ["submit.js", ["missing.png"], /^error: ENOENT.*missing\.png/],
  ["submit.js", ["photos", "--window=0"], /^error: --window must be a whole number/],
  ["worker.js", ["missing.tflite"], /^error: .*missing\.tflite/],
  ["worker.js", ["colours.tflite", "--range=,1"], /^error: --range must be two numbers/],
  ["worker.js", ["sum.tflite"], /^error: .*must take one image/],
])("%s refuses %j", async (script, args, message) => {
  expect(await start(script, ...args).ended).toEqual({ status: 1, stdout: "", stderr: expect.stringMatching(message) });
});

test("a Redis that cannot be used is named, without the password", async () => {
  writePhotos(1);
  const url = Object.assign(new URL(redis.url), { password: "mistyped" });
  for (const args of [
    ["submit.js", "photos"],
    ["worker.js", "colours.tflite", RANGE],
  ]) {
    const { status, stderr } = await start(...args, `--redis=${url}`).ended;
    expect(status).toBe(1);
    expect(stderr).toContain(`error: Redis at ${url.host} cannot be used: WRONGPASS`);
    expect(stderr).not.toContain("mistyped");
  }
});
