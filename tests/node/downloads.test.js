// Loading from servers that fail and stall.
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { afterEach, beforeEach, describe, expect, jest, test } from "@jest/globals";
import { createRuntime, loadModel } from "tensorlane";
import { hurryDeadlines } from "../support/deadlines.js";
import { expectLoadsAndNegates, failure, withModel } from "../support/expectations.js";
import { file, firstOf, inTurn, NEW, OLD, reset, status, TAG, withServer } from "../support/faulty-server.js";
import { NEGATE } from "../support/tflite.js";

const rangesOf = (requests) => requests.map(({ headers }) => headers.range);

afterEach(() => jest.restoreAllMocks());

/** Cuts the waits between retries short. */
function retryAtOnce() {
  const { setTimeout } = globalThis;
  jest.spyOn(globalThis, "setTimeout").mockImplementation((wake, delay) => setTimeout(wake, Math.min(delay, 1)));
}

describe("a request is made again", () => {
  test.concurrent.each([408, 429, 500, 502, 503, 504, "a reset"])("after %s", (fault) =>
    withServer(inTurn(fault === "a reset" ? reset : status(fault), file(NEGATE)), async (url, requests) => {
      await expectLoadsAndNegates(url);
      expect(requests).toHaveLength(2);
    }),
  );

  test.concurrent.each([400, 401, 403, 404, 501])("never after %s", (code) =>
    withServer(status(code), async (url, requests) => {
      expect(await failure("fetch-failed", () => loadModel(url))).toContain(`answered ${code}`);
      expect(requests).toHaveLength(1);
    }),
  );

  test.concurrent("four times at most, and then the server's own words are passed on", () =>
    withServer(status(503, {}, '{ "error": "Down for\u001b repairs" }'), async (url, requests) => {
      expect(await failure("fetch-failed", () => loadModel(url))).toMatch(/503.*: Down for\\u001b repairs/);
      expect(requests).toHaveLength(5);
    }),
  );

  test.concurrent.each([
    ["seconds", () => ({ "Retry-After": 1 })],
    ["a date", () => ({ Date: "Tue, 01 Sep 2020 10:00:00 GMT", "Retry-After": "Tue, 01 Sep 2020 10:00:02 GMT" })],
    ["a hub's rate limit", () => ({ RateLimit: '"resolvers";r=0;t=1' })],
  ])("no sooner than the server asks, in %s", (_name, headers) =>
    withServer(inTurn(status(429, headers()), file(NEGATE)), async (url, requests) => {
      await expectLoadsAndNegates(url);
      expect(requests[1].time - requests[0].time).toBeGreaterThanOrEqual(1000);
    }),
  );

  test("not if the server asks for more than a minute", () =>
    withServer(status(429, { "Retry-After": 3600, "X-Error-Message": "Sign in for more" }), async (url, requests) => {
      expect(await failure("fetch-failed", () => loadModel(url))).toMatch(/429.*wait of 3600 s: Sign in for more/);
      expect(requests).toHaveLength(1);
    }));

  test("not if the caller aborts during the wait", () =>
    withServer(status(503, { "Retry-After": 50 }), async (url, requests) => {
      await expect(loadModel(url, { signal: AbortSignal.timeout(500) })).rejects.toHaveProperty("name", "TimeoutError");
      expect(requests.length).toBeLessThan(2);
    }));
});

describe("a download that breaks off", () => {
  beforeEach(retryAtOnce);

  // A connection breaks once the client has read what was sent, however long that takes.
  const client = new EventEmitter();
  const onProgress = () => client.emit("read");
  const breaking = (bytes, headers, most) => file(bytes, headers, { most, received: () => once(client, "read") });

  test.each([TAG, { ETag: 'W/"1"', "Last-Modified": "Tue, 01 Sep 2026 10:00:00 GMT" }])(
    "goes on from there, as long as it gets further, with %j",
    (headers) =>
      withServer(breaking(OLD, headers, 150), async (url, requests) => {
        const seen = [];
        await expectLoadsAndNegates(url, { onProgress: (progress) => seen.push(progress) && onProgress() });
        const starts = [150, 300, 450, 600, 750, 900];
        expect(rangesOf(requests)).toEqual([undefined, ...starts.map((start) => `bytes=${start}-`)]);
        expect(seen).toEqual([...starts, 1024].map((loaded) => ({ loaded, total: 1024 })));
      }),
  );

  const broken = (headers) => breaking(OLD, headers, 1000);
  const now = new Date().toUTCString();
  const JUST_WRITTEN = { "Last-Modified": now, Date: now };
  const zipped = gzipSync(OLD, { level: 0 });
  const misplaced = status(206, { ...TAG, "Content-Range": "bytes 999-1023/1024" }, OLD.subarray(999));

  test.each([
    ["the file has changed", [broken(TAG), file(NEW, { ETag: '"2"' })], [undefined, "bytes=1000-", undefined]],
    ["nothing names the file's version", [broken({}), file(NEW)], [undefined, undefined]],
    ["its tag is weak", [broken({ ETag: 'W/"1"' }), file(NEW, { ETag: 'W/"1"' })], [undefined, undefined]],
    ["its date is that of its sending", [broken(JUST_WRITTEN), file(NEW, JUST_WRITTEN)], [undefined, undefined]],
    ["the server ignores Range", [broken(TAG), file(NEW, TAG, { heedsRange: false })], [undefined, "bytes=1000-"]],
    ["the server refuses Range", [broken(TAG), status(416), file(NEW)], [undefined, "bytes=1000-", undefined]],
    ["the server sends another range", [broken(TAG), misplaced, file(NEW)], [undefined, "bytes=1000-", undefined]],
    [
      "it was compressed",
      [breaking(zipped, { ...TAG, "Content-Encoding": "gzip" }, 1000), file(NEW, TAG)],
      [undefined, undefined],
    ],
  ])("starts again if %s", (_name, answers, ranges) =>
    withServer(inTurn(...answers), async (url, requests) => {
      expect(await withModel(url, { onProgress }, firstOf)).toBe(1);
      expect(rangesOf(requests)).toEqual(ranges);
    }),
  );

  test("starts again if its Range takes the place of a caller's credentials", () => {
    const serve = inTurn(broken(TAG), file(OLD, TAG));
    const guarded = (request, ...rest) => (request.headers.authorization ? serve : status(401))(request, ...rest);
    return withServer(guarded, async (url, requests) => {
      const signedIn = (location, init) => fetch(location, { headers: { Authorization: "Bearer 1" }, ...init });
      await expectLoadsAndNegates(url, { fetch: signedIn, onProgress });
      expect(rangesOf(requests)).toEqual([undefined, "bytes=1000-", undefined]);
    });
  });

  test("has a limit of requests, however little each brings", () =>
    withServer(breaking(OLD, TAG, 1), async (url, requests) => {
      await failure("fetch-failed", () => loadModel(url, { onProgress }));
      expect(requests).toHaveLength(32);
    }));
});

describe("a download that stalls", () => {
  function hurry() {
    retryAtOnce();
    hurryDeadlines(40);
  }

  const silent = () => {};
  const stalling = file(OLD, TAG, { most: 100, stalls: true });

  test.each([
    ["before its headers", [silent, file(OLD)], [undefined, undefined]],
    ["within its body", [stalling, file(OLD, TAG)], [undefined, "bytes=100-"]],
  ])("%s is tried again", (_name, answers, ranges) =>
    withServer(inTurn(...answers), async (url, requests) => {
      hurry();
      await expectLoadsAndNegates(url);
      expect(rangesOf(requests)).toEqual(ranges);
    }),
  );

  test.each([
    ["before its headers", silent],
    ["within its body", file(OLD, {}, { most: 100, stalls: true })],
  ])("twice %s is an error, and its connections are closed", (_name, answer) => {
    const closings = [];
    const watched = (request, response) => {
      closings.push(new Promise((resolve) => response.on("close", resolve)));
      answer(request, response);
    };
    return withServer(watched, async (url) => {
      hurry();
      expect(await failure("fetch-failed", () => loadModel(url))).toMatch(/no answer within 20 seconds/);
      expect(await Promise.all(closings)).toHaveLength(2);
    });
  });

  test("is an error as a Response too", () =>
    withServer(stalling, async (url) => {
      const response = await fetch(url);
      hurry();
      expect(await failure("fetch-failed", () => loadModel(response))).toMatch(/no answer/);
    }));

  test("is not one that is only slow", () => {
    const trickle = async (_request, response) => {
      for (let start = 0; start < OLD.length; start += 64) {
        response.write(OLD.subarray(start, start + 64));
        await sleep(50);
      }
      response.end();
    };
    return withServer(trickle, async (url, requests) => {
      hurry();
      await expectLoadsAndNegates(url);
      expect(requests).toHaveLength(1);
    });
  });

  test("is not joined by a caller who comes after another has given up", () =>
    withServer(inTurn(stalling, file(NEW)), async (url, requests) => {
      const [runtime, impatient, patient] = [createRuntime(), new AbortController(), new AbortController()];
      const first = runtime.load(url, { signal: impatient.signal, onProgress: () => impatient.abort("too slow") });
      const second = runtime.load(url, { signal: patient.signal });
      await expect(first).rejects.toBe("too slow");
      expect(await firstOf(await runtime.load(url))).toBe(1);
      expect(rangesOf(requests)).toEqual([undefined, undefined]);
      patient.abort("enough");
      await expect(second).rejects.toBe("enough");
    }));
});
