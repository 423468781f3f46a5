// The runtimes that are timed, each in a page or a process of its own.
// `open` gives `{ figures, timeRuns(ms), close() }`. The figures are `{ failure }` if it does not get the model right.
// Tensorlane's page also has `profile()`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { pythonPackages, readRequirements } from "../../scripts/lib/packages.js";

/** A model's `trial` names the module of page/ that knows its kind of inputs and answers. */
const callTrial = (page, { trial = "trial" }, name, argument) =>
  page.evaluate(
    async ([trial, name, argument]) => (await import(`/tests/bench/page/${trial}.js`))[name](argument),
    [trial, name, argument],
  );

/** Takes a runtime to a checked result. */
async function qualify({ server, cpu, backend }, page, runtime, model, threads) {
  // Some of LiteRT.js's exceptions hold only source locations; the reason is in its log.
  let logged;
  page.on("console", (message) => (logged ??= message.text().match(/^ERROR: (.*)/)?.[1]));

  await cpu.idle();
  const earlierRequests = server.requests.length;
  const { failure, ...first } = await callTrial(page, model, "firstResult", { runtime, backend, threads, model }).catch(
    (error) => {
      if (/crashed/.test(error.message)) return { failure: "the page crashed" };
      throw error;
    },
  );
  if (failure !== undefined) return { failure: `refuses it: ${logged ?? failure}` };
  const isRuntimeFile = (path) => path !== model.url && !/^\/(tests|corpus|networks)\//.test(path);
  const files = [...new Set(server.requests.slice(earlierRequests).filter(isRuntimeFile))];

  if (first.threads !== threads)
    throw new Error(`${runtime} ran ${model.name} on ${first.threads} threads instead of ${threads}.`);
  const { status, message } = await callTrial(page, model, "check");
  return status === "pass" ? { ...first, files } : { failure: `gives a wrong answer: ${message}` };
}

async function inPage(rig, runtime, model, threads) {
  const page = await rig.browser.open(rig.server.url);
  return {
    figures: await qualify(rig, page, runtime, model, threads),
    timeRuns: (duration) => callTrial(page, model, "timeRuns", duration),
    profile: () => callTrial(page, model, "profile"),
    close: () => page.close(),
  };
}

async function inProcess(program, script, env, request) {
  const path = fileURLToPath(new URL(`processes/${script}`, import.meta.url));
  const child = spawn(program, [path, JSON.stringify(request)], { env });
  const exit = once(child, "exit");
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function answer() {
    const { value } = await lines.next();
    if (value === undefined) throw new Error(`${script} ended:\n${log}`);
    return JSON.parse(value);
  }
  return {
    figures: await answer(),
    timeRuns(duration) {
      child.stdin.write(`${duration}\n`);
      return answer();
    },
    close() {
      child.kill();
      return exit;
    },
  };
}

async function natively(_rig, model, threads) {
  const requirements = readRequirements(new URL("../peers/requirements.txt", import.meta.url));
  const { python, env } = await pythonPackages("peers", requirements);
  return inProcess(python, "native.py", env, { model, threads });
}

export const CONTENDERS = {
  tensorlane: { title: "Tensorlane", open: (rig, model, threads) => inPage(rig, "tensorlane", model, threads) },
  litert: { title: "LiteRT.js", open: (rig, model, threads) => inPage(rig, "litert", model, threads) },
  ort: {
    title: "onnxruntime-web",
    open: (rig, model, threads) => model.onnxUrl && inPage(rig, "ort", { ...model, url: model.onnxUrl }, threads),
  },
  native: { title: "native LiteRT", open: natively },
  node: {
    title: "Tensorlane in Node",
    open: (_rig, model, threads) => inProcess(process.execPath, "node.js", process.env, { model, threads }),
  },
};
