import { once } from "node:events";
import { rmSync } from "node:fs";
import { request } from "node:http";
import { connect } from "node:net";
import { json } from "node:stream/consumers";
import { afterAll, afterEach, describe, expect, test } from "@jest/globals";
import { classesOf, folderOfModels, image, RANGE } from "./files.js";
import { killPrograms, startExample, until } from "./programs.js";

const folder = folderOfModels();
afterEach(killPrograms);
afterAll(() => rmSync(folder, { recursive: true }));

const start = (...args) => startExample("http-server/server.js", ["--port=0", "--workers=1", ...args], { cwd: folder });

async function serve(model, ...args) {
  const server = start(model, RANGE, ...args);
  const [, url] = await server.prints(/Listening on (\S+)\n/);

  /** Begins a request, on a connection of its own that it would keep. */
  function open(path, method, headers) {
    const outgoing = request(url + path, { method, agent: false, headers: { connection: "keep-alive", ...headers } });
    const reply = once(outgoing, "response").then(
      async ([incoming]) => ({ status: incoming.statusCode, headers: incoming.headers, body: await json(incoming) }),
      (error) => ({ broken: error.code }),
    );
    outgoing.on("error", () => {}).flushHeaders();
    return { outgoing, reply };
  }
  function send(path, method, body = "") {
    const { outgoing, reply } = open(path, method, { "content-length": body.length });
    outgoing.end(body);
    return reply;
  }
  /** Gives a request that has its place in the queue, and whose body is yet to come. */
  async function hold() {
    const held = open("/classify", "POST", { expect: "100-continue" });
    await once(held.outgoing, "continue");
    return held;
  }
  const post = (body) => send("/classify", "POST", body);
  const pending = async () => (await send("/health", "GET")).body.pending;
  return { server, url: new URL(url), open, send, hold, post, pending };
}

const answer = (id) => ({ status: 200, body: { classes: classesOf(id) } });
const refusal = (status, code, message = /./) => ({
  status,
  body: { error: { code, message: expect.stringMatching(message) } },
});

test("it listens on loopback, and gives each of many requests its own answer", async () => {
  const { url, post } = await serve("colours.tflite", "--workers=2");
  expect(url.hostname).toBe("127.0.0.1");
  const ids = [...Array(30).keys()];
  expect(await Promise.all(ids.map((id) => post(image(id))))).toMatchObject(ids.map(answer));
});

test("it refuses bad requests, and goes on", async () => {
  const { server, send, post } = await serve("colours.tflite", "--queue=0");
  const huge = image(1);
  huge.writeUInt32BE(100_000, 16); // The width in its header.

  expect(await post("")).toMatchObject(refusal(400, "invalid-input", /empty/));
  expect(await post("no pixels here")).toMatchObject(
    refusal(400, "invalid-input", /not a JPEG, PNG, WebP, GIF or BMP file/),
  );
  expect(await post(image(1).subarray(0, 40))).toMatchObject(refusal(400, "invalid-input", /cannot be decoded/));
  expect(await post(huge)).toMatchObject(refusal(413, "limit-exceeded", /pixels/));
  expect(await send("/", "GET")).toMatchObject(refusal(404, "not-found"));
  expect(await send("/classify", "GET")).toMatchObject({ ...refusal(405, "wrong-method"), headers: { allow: "POST" } });
  expect(await post(image(1))).toMatchObject(answer(1));
  expect(await server.kill("SIGTERM")).toMatchObject({ status: 0, stderr: "" });
});

describe("the body limit", () => {
  const limit = image(1).length;
  const tooLarge = refusal(413, "limit-exceeded", new RegExp(`${limit} bytes`));

  test("is exact, and its reply reaches a client that sends megabytes", async () => {
    const { post } = await serve("colours.tflite", `--max-body=${limit}`);
    expect(await post(Buffer.alloc(limit + 1))).toMatchObject(tooLarge);
    expect(await post(Buffer.alloc(2 ** 24))).toMatchObject(tooLarge);
    expect(await post(image(1))).toMatchObject(answer(1));
  });

  test("does not wait for the end of a body, or invite one that is too long", async () => {
    const { open, pending } = await serve("colours.tflite", `--max-body=${limit}`);
    const chunked = open("/classify", "POST");
    chunked.outgoing.write(Buffer.alloc(limit));
    chunked.outgoing.write(Buffer.alloc(1));
    expect(await chunked.reply).toMatchObject(tooLarge);

    let invited = false;
    const asking = open("/classify", "POST", { expect: "100-continue", "content-length": limit + 1 });
    asking.outgoing.on("continue", () => (invited = true));
    expect(await asking.reply).toMatchObject(tooLarge);
    expect({ invited, pending: await pending() }).toEqual({ invited: false, pending: 0 });
  });
});

describe("back-pressure", () => {
  const busy = { ...refusal(503, "busy"), headers: { "retry-after": "1" } };

  test("a full queue gives 503 until a request finishes or its client leaves", async () => {
    const { hold, post, pending } = await serve("colours.tflite", "--queue=1");
    const [first, second] = [await hold(), await hold()];
    expect(await post(image(3))).toMatchObject(busy);

    first.outgoing.end(image(1));
    expect(await first.reply).toMatchObject(answer(1));
    expect(await post(image(3))).toMatchObject(answer(3));

    await hold();
    expect(await post(image(4))).toMatchObject(busy);
    second.outgoing.destroy();
    await until(async () => (await pending()) === 1);
    expect(await post(image(4))).toMatchObject(answer(4));
  });

  test("a busy thread keeps its place, and does not block the server", async () => {
    const { post, pending } = await serve("endless.tflite", "--queue=0");
    post(image(1));
    await until(async () => (await pending()) === 1);
    expect(await post(image(2))).toMatchObject(busy);
  });

  test("a waiting request whose client leaves is dropped, and a running one keeps its thread", async () => {
    const { open, pending } = await serve("endless.tflite", "--queue=2");
    const requests = [1, 2, 3].map((id) => open("/classify", "POST", { "content-length": image(id).length }).outgoing);
    for (const [index, outgoing] of requests.entries()) {
      await new Promise((resolve) => outgoing.end(image(index + 1), resolve));
      await until(async () => (await pending()) === 3);
    }
    for (const outgoing of requests) outgoing.destroy();
    await until(async () => (await pending()) === 1);
    expect(await pending()).toBe(1);
  });
});

describe("shutdown", () => {
  test.each(["SIGTERM", "SIGINT"])("on %s, it answers the requests in flight and takes no more", async (signal) => {
    const { server, url, hold, post } = await serve("colours.tflite", "--grace=600");
    const silent = connect(Number(url.port), url.hostname).on("error", () => {});
    await once(silent, "connect");
    const held = [await hold(), await hold(), await hold()];

    server.kill(signal);
    await server.prints(/Stopping, with 3 request/);
    expect(await post(image(9))).toEqual({ broken: "ECONNREFUSED" });
    held.forEach(({ outgoing }, id) => outgoing.end(image(id)));
    for (const [id, { reply }] of held.entries()) {
      expect(await reply).toMatchObject({ ...answer(id), headers: { connection: "close" } });
    }
    expect(await server.ended).toMatchObject({ status: 0, stderr: "" });
  });

  test("it gives up on a run that outlasts the grace period", async () => {
    const { server, post, pending } = await serve("endless.tflite", "--grace=1");
    const reply = post(image(1));
    await until(async () => (await pending()) === 1);
    const { status, stderr } = await server.kill("SIGTERM");
    expect(status).toBe(1);
    expect(stderr).toContain("error: 1 request(s) did not finish within 1 s");
    expect(await reply).toEqual({ broken: "ECONNRESET" });
  });

  test("a second signal ends it at once", async () => {
    const { server, hold } = await serve("colours.tflite", "--grace=600");
    await hold();
    server.kill("SIGTERM");
    await server.prints(/Stopping/);
    expect(await server.kill("SIGINT")).toMatchObject({ status: "SIGINT" });
  });
});

describe("it does not start", () => {
  const failure = (message) => ({ status: 1, stdout: "", stderr: expect.stringMatching(message) });

  test.each([
    ["without a model", [], /^error: usage: /],
    ["with a missing model", ["missing.tflite"], /^error: .*missing\.tflite/],
    ["with a model that is no classifier", ["sum.tflite"], /^error: .*must take one image/],
    ["without a range that the model needs", ["colours.tflite"], /^error: .*Pass range/],
    ["with half a range", ["colours.tflite", "--range=,1"], /^error: --range must be two numbers/],
    ["with a wrong number", ["colours.tflite", "--max-body=8MB"], /^error: --max-body must be a whole number/],
  ])("%s", async (_name, args, message) => {
    expect(await start(...args).ended).toEqual(failure(message));
  });

  test("on a port that is taken", async () => {
    const { url } = await serve("colours.tflite");
    expect(await start("colours.tflite", RANGE, `--port=${url.port}`).ended).toEqual(failure(/^error: .*EADDRINUSE/));
  });
});
