// A bare org/name in a page, where it is also a relative URL. The page's `fetch` leads to a hub on loopback.
import { describe, expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { status } from "../support/faulty-server.js";
import { withSite } from "../support/mutable-site.js";
import { usePages } from "../support/pages.js";
import { filesOf } from "../support/torch-fixtures.js";

const open = usePages(launchChromium);
const APP = status(200, { "Content-Type": "text/html" }, "<!doctype html><title>App</title>");
const ROOTS = ["config.json", "modules.json", "tensorlane-no-such-file.json"];

const under = (prefix, name) =>
  Object.fromEntries(Object.entries(filesOf(name)).map(([path, bytes]) => [prefix + path, bytes]));

/** Makes the page's server answer so for each name under the folder. */
const answering = (folder, answer) => Object.fromEntries(ROOTS.map((name) => [`${folder}/${name}`, answer]));

/** The hub's owner/name has 16 dimensions. `load` gives a model's dimensions, or the error. */
function withPage(routes, use) {
  return withSite(under("/owner/name/resolve/main/", "embedder"), async (hub) => {
    hub.headers = () => ({ "Last-Modified": "Tue, 01 Sep 2020 10:00:00 GMT", "Cache-Control": "no-store" });
    const { page } = await open({ routes });
    const inPage = async ([name, hubUrl, options]) => {
      const mirrored = (url, init) => fetch(url.replace("https://huggingface.co", hubUrl), init);
      const { loadBert } = await import("tensorlane/bert");
      return loadBert(name, { backend: "wasm", fetch: mirrored, ...options }).then(
        (bert) => bert.dispose().then(() => bert.dimensions),
        ({ code, message }) => `${code}: ${message}`,
      );
    };
    return use((name, options) => hub.watch(() => page.evaluate(inPage, [name, hub.url, options])), page);
  });
}

describe.each([
  ["a plain server", status(404)],
  ["a single-page app", APP],
  ["a store that answers 403 for what it lacks", status(403, {}, "<Error>AccessDenied</Error>")],
])("on %s", (_, absent) => {
  const routes = () => ({ ...answering("/owner/name", absent), ...answering("/owner/typo", absent) });

  test("it is the hub's model, or an error that names both readings", () =>
    withPage(routes(), async (load) => {
      expect((await load("owner/name")).result).toBe(16);
      expect((await load("owner/typo")).result).toMatch(
        /^fetch-failed: "owner\/typo" is no folder beside this page, and the hub .*typo\/resolve\/main\/config.json/,
      );
      expect(await load("./owner/name")).toMatchObject({
        result: expect.stringMatching(/^fetch-failed/),
        requests: [],
      });
    }));

  test("a folder beside the page comes first", () =>
    withPage({ ...routes(), ...under("/owner/name/", "all-poolings") }, async (load) => {
      expect(await load("owner/name")).toMatchObject({ result: 6, requests: [] });
    }));
});

test("it is cached for every route of a single-page app, and opens offline", () =>
  withPage({ ...answering("/owner/name", APP), ...answering("/deep/owner/name", APP) }, async (load, page) => {
    await load("owner/name", { cache: true });
    await page.evaluate(() => history.pushState(null, "", "/deep/route"));
    expect(await load("owner/name", { cache: true })).toMatchObject({ result: 16, sent: 0 });
    await page.context().setOffline(true);
    expect(await load("owner/name", { cache: true })).toMatchObject({ result: 16, requests: [] });
  }));

test.each([
  ["fails", answering("/owner/name", status(501))],
  ["wants a sign-in", answering("/owner/name", status(401))],
  ["has a page for one file alone", { "/owner/name/config.json": APP }],
])("if the page's server %s, the hub's model does not stand in", (_, routes) =>
  withPage(routes, async (load) => {
    const { result, requests } = await load("owner/name");
    expect(result).toMatch(/^fetch-failed: It is not clear whether "owner\/name" is a folder .* or a model on the hub/);
    expect([result.includes("https://huggingface.co/owner/name"), requests]).toEqual([true, []]);
  }),
);
