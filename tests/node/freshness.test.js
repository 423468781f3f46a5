// A runtime's cache of URLs follows HTTP's rules of freshness.
import { describe, expect, jest, test } from "@jest/globals";
import { createRuntime } from "tensorlane";
import { failure } from "../support/expectations.js";
import { file, firstOf, inTurn, NEW, OLD, status, TAG, withServer } from "../support/faulty-server.js";

describe("createRuntime", () => {
  const secondsAgo = (seconds) => new Date(Date.now() - 1000 * seconds).toUTCString();
  const loadFirst = async (runtime, url) => firstOf(await runtime.load(url));

  test.each([
    [{ "Cache-Control": "no-store" }],
    [{ "Cache-Control": "max-age=600, No-Store" }],
    [{ "Cache-Control": "max-age=600, no-cache" }],
    [{ "Cache-Control": "max-age=0", Expires: secondsAgo(-600) }],
    [{ "Cache-Control": "s-maxage=600" }],
    [{ "Cache-Control": "max-age=600", Age: 600 }],
    [{ "Cache-Control": "max-age=600", Date: secondsAgo(600) }],
    [{ "Cache-Control": "max-age=600", Vary: "*" }],
    [{ "Cache-Control": "max-age=soon" }],
    [{ Expires: secondsAgo(1) }],
    [{ Expires: "3600" }],
    [{ "Last-Modified": secondsAgo(1e8) }],
    [{}],
  ])("notices a new file under %j", (headers) =>
    withServer(inTurn(file(OLD, { ...headers, ...TAG }), file(NEW, { ...headers, ETag: '"2"' })), async (url) => {
      const runtime = createRuntime();
      expect([await loadFirst(runtime, url), await loadFirst(runtime, url)]).toEqual([-1, 1]);
    }),
  );

  test.each([{ "Cache-Control": "private, max-age=600" }, { Expires: secondsAgo(-600) }])(
    "asks again only when %j has run out",
    (headers) =>
      withServer(inTurn(file(OLD, headers), file(NEW, headers)), async (url, requests) => {
        const runtime = createRuntime();
        expect([await loadFirst(runtime, url), await loadFirst(runtime, url), requests.length]).toEqual([-1, -1, 1]);
        const clock = jest.spyOn(Date, "now").mockReturnValue(Date.now() + 601_000);
        expect(await loadFirst(runtime, url).finally(() => clock.mockRestore())).toBe(1);
      }),
  );

  test.each([
    ["ETag", "if-none-match", '"1"'],
    ["ETag", "if-none-match", 'W/"1"'],
    ["Last-Modified", "if-modified-since", secondsAgo(60)],
  ])("has the server confirm its %s, and the answer renews it", (name, condition, value) => {
    const answers = [file(OLD, { [name]: value }), status(304), status(304, { "Cache-Control": "max-age=600" })];
    return withServer(inTurn(...answers), async (url, requests) => {
      const runtime = createRuntime();
      for (let count = 0; count < 4; count++) expect(await loadFirst(runtime, url)).toBe(-1);
      expect(requests.map(({ headers }) => headers[condition])).toEqual([undefined, value, value]);
      expect(runtime.metrics()).toMatchObject({ hits: 3, misses: 1 });
    });
  });

  test("does not trust a date that is as late as the response", () => {
    const now = secondsAgo(0);
    return withServer(file(OLD, { "Last-Modified": now, Date: now }), async (url, requests) => {
      const runtime = createRuntime();
      await loadFirst(runtime, url).then(() => loadFirst(runtime, url));
      expect(requests.map(({ headers }) => headers["if-modified-since"])).toEqual([undefined, undefined]);
      expect(runtime.metrics()).toMatchObject({ hits: 1, misses: 1 });
    });
  });

  test.each([
    ["/old", "/new"],
    ["/get?version=old", "/get?version=new"],
  ])("follows a redirect from %s to %s, although both files are fresh and share a tag", (first, second) => {
    let latest = first;
    const answer = (request, response) => {
      if (request.url === "/") return response.writeHead(302, { Location: latest }).end();
      if (request.headers["if-none-match"] === TAG.ETag) return response.writeHead(304).end();
      file(request.url === first ? OLD : NEW, { ...TAG, "Cache-Control": "max-age=600" })(request, response);
    };
    return withServer(answer, async (url) => {
      const runtime = createRuntime();
      expect([await loadFirst(runtime, url), await loadFirst(runtime, url)]).toEqual([-1, -1]);
      latest = second;
      expect(await loadFirst(runtime, url)).toBe(1);
    });
  });

  test("does not download a file again because its signed URL is new, if its tag is a digest", () => {
    const signing = (signature) => status(302, { Location: `/file?signature=${signature}` });
    const answers = [signing(1), file(OLD, { ETag: `"${"0f".repeat(32)}"` }), signing(2), status(304)];
    return withServer(inTurn(...answers), async (url, requests) => {
      const runtime = createRuntime();
      expect([await loadFirst(runtime, url), await loadFirst(runtime, url), requests.length]).toEqual([-1, -1, 4]);
    });
  });

  test("fetches the file if its model was evicted while the server confirmed it", () => {
    const runtime = createRuntime({ maxModels: 1 });
    const evicting = (request, response) => runtime.load(NEW).then(() => status(304)(request, response));
    return withServer(inTurn(file(OLD, TAG), evicting, file(OLD, TAG)), async (url, requests) => {
      expect([await loadFirst(runtime, url), await loadFirst(runtime, url), requests.length]).toEqual([-1, -1, 3]);
    });
  });

  test("does not fall back on a stale model when the server refuses", () =>
    withServer(inTurn(file(OLD, TAG), status(403)), async (url) => {
      const runtime = createRuntime();
      await loadFirst(runtime, url);
      expect(await failure("fetch-failed", () => runtime.load(url))).toMatch(/403/);
    }));
});
