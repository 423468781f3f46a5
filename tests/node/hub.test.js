// Reading a checkpoint from a hub that is mocked on loopback, and from other servers. No fault may load another model.
import { randomUUID } from "node:crypto";
import { describe, expect, jest, test } from "@jest/globals";
import { loadBert } from "tensorlane/bert";
import { loadSafetensors } from "tensorlane/graph";
import { failure } from "../support/expectations.js";
import { file, reset, status, withServer } from "../support/faulty-server.js";
import { filesOf, safetensorsFile, tinyEncoder, TORCH, withBert } from "../support/torch-fixtures.js";
import { tryEncoder } from "../support/torch-trials.js";

const NAME = "embedder";
/** Without this file, the tokenizer is read from its vocabulary, so a load meets a name that is absent. */
const FILES = { ...filesOf(NAME), "tokenizer.json": undefined };
const [FIRST, SECOND] = ["a", "b"].map((digit) => digit.repeat(40));

async function expectPython(location, options = {}) {
  const { miscut, embedding } = await withBert(location, options, (bert) => tryEncoder(bert, TORCH.encoders[NAME]));
  expect(miscut).toEqual([]);
  expect(embedding).toBeLessThan(2e-5);
}

/** Serves /owner/name as Hugging Face does. `head` gives the commit of "main". */
function hub(commits = { [FIRST]: FILES }, head = () => FIRST) {
  return (request, response) => {
    const [, revision, name] = /^\/owner\/name\/resolve\/([^/]+)\/([^?]*)/.exec(request.url) ?? [];
    if (!revision) return page(404, "Nothing here")(request, response);
    const commit = revision === "main" ? head() : revision;
    const [bytes, headers] = [commits[commit][name], { "X-Repo-Commit": commit }];
    const missing = status(404, { ...headers, "X-Error-Code": "EntryNotFound", "X-Error-Message": "Entry not found" });
    return (bytes ? file(bytes, headers) : missing)(request, response);
  };
}

/** Serves the files under /model, and leaves any other name to `absent`. */
function site(absent) {
  return (request, response) => {
    const bytes = FILES[/^\/model\/([^?]*)/.exec(request.url)?.[1]];
    return (bytes ? file(bytes) : absent)(request, response);
  };
}

function page(code, words) {
  return (request, response) => {
    const html = `<!DOCTYPE html>\n<script nonce="${randomUUID()}"></script><p>${words}</p><p>${request.url}</p>`;
    response.writeHead(code, { "Content-Type": "text/html" }).end(html);
  };
}

function denied(_request, response) {
  response.writeHead(403).end(`<Error><Code>AccessDenied</Code><RequestId>${randomUUID()}</RequestId></Error>`);
}

const except = (isFaulty, fault, serve) => (request, response) =>
  (isFaulty(request.url) ? fault : serve)(request, response);

const OPTIONAL = ["modules.json", "tokenizer_config.json", "vocab.txt", "sentence_bert_config.json"];
const FAULTS = [
  ["a 403", page(403, "Blocked"), /answered 403/],
  ["a page", page(200, "Sign in"), /is an HTML page/],
];

describe.each([
  ["a hub", "/owner/name", hub()],
  ["a plain server", "/model", site(status(404))],
  ["a store that answers 403 for what it lacks", "/model?key=1", site(denied)],
  ["a single-page app", "/model", site(page(200, "Loading the app"))],
])("%s", (_name, path, serve) => {
  test("gives Python's answers", () => withServer(serve, (url) => expectPython(url + path)));

  test.each(FAULTS)("is an error if it gives %s for a file that it has", async (_name, fault, message) => {
    for (const name of [...OPTIONAL, "config.json", "model.safetensors"]) {
      const isFaulty = (url) => /^\/model|resolve/.test(url) && url.includes(`/${name}`);
      await withServer(except(isFaulty, fault, serve), async (url) => {
        const text = await failure("fetch-failed", () => loadBert(url + path));
        expect([text.includes(`/${name}`), text]).toEqual([true, expect.stringMatching(message)]);
      });
    }
  });

  test.each(FAULTS)("is an error if it gives %s for every name from some time on", (_name, fault, message) => {
    let isBlocked = false;
    const isFaulty = (url) => (isBlocked ||= url.includes("tokenizer")) && !/safetensors|vocab/.test(url);
    return withServer(except(isFaulty, fault, serve), async (url) => {
      expect(await failure("fetch-failed", () => loadBert(url + path))).toMatch(message);
    });
  });
});

test.each([
  [200, '<html><div id="app"></div></html>', '<html><meta http-equiv="refresh" content="0;url=/login"></html>'],
  [403, '{"code":"NO_SUCH_KEY"}', '{"code":"TOKEN_EXPIRED"}'],
])("two answers of %s are told apart although neither has a sentence", (code, absent, other) => {
  const serve = except((url) => url.endsWith("modules.json"), status(code, {}, other), site(status(code, {}, absent)));
  return withServer(serve, async (url) => {
    expect(await failure("fetch-failed", () => loadBert(`${url}/model`))).toContain("modules.json");
  });
});

test("a load does not wait for the name that cannot exist, unless it needs that answer", () => {
  const isProbe = (url) => url.includes("no-such-file");
  return withServer(
    except(isProbe, () => {}, site(status(404))),
    async (url) => {
      const signals = [];
      const watching = (location, init) => (isProbe(location) && signals.push(init.signal), fetch(location, init));
      await expectPython(`${url}/model`, { fetch: watching });
      expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
    },
  );
});

test("a fetch that keeps copies loads from a single-page app again when that is offline", async () => {
  const copies = new Map();
  const keeping = async (location, init) => {
    if (!copies.has(location)) copies.set(location, await (await fetch(location, init)).arrayBuffer());
    return new Response(copies.get(location));
  };
  const serve = site(page(200, "Loading the app"));
  const location = await withServer(serve, (url) => expectPython(`${url}/model`, { fetch: keeping }).then(() => url));
  await expectPython(`${location}/model`, { fetch: keeping });
});

describe("from a hub", () => {
  test.each(FAULTS)("%s is no absence, even if every unknown name gets it", (_name, fault, message) => {
    const isUnknown = (url) => !FILES[url.split(/resolve\/\w+\//)[1]];
    return withServer(except(isUnknown, fault, hub()), async (url) => {
      expect(await failure("fetch-failed", () => loadBert(`${url}/owner/name/resolve/main`))).toMatch(message);
    });
  });

  test.each([
    [401, "GatedRepo", "Access to this model is restricted"],
    [404, "RevisionNotFound", "Invalid rev id: main"],
  ])("its own message for a %s is passed on", (code, name, message) => {
    const refusing = status(code, { "X-Error-Code": name, "X-Error-Message": message });
    const isFile = (url) => url.includes("/resolve/");
    return withServer(except(isFile, refusing, hub()), async (url) => {
      expect(await failure("fetch-failed", () => loadBert(`${url}/owner/name`))).toContain(message);
    });
  });

  test("a load survives a fault in each of its requests", () => {
    const seen = new Set();
    const faults = [status(429), status(503), reset];
    const fault = (request, response) => faults[seen.add(request.url).size % 3](request, response);
    const isNew = (url) => !seen.has(url);
    return withServer(except(isNew, fault, hub()), (url) => expectPython(`${url}/owner/name/tree/main`));
  });

  test.each([1, 2])("all files are of one commit, although another is pushed after %s of them", (count) => {
    const pushed = { "config.json": FILES["config.json"], "modules.json": Buffer.from("[]") };
    let [asked, isConfigRead] = [0, false];
    const serve = hub({ [FIRST]: FILES, [SECOND]: pushed }, () => (++asked > count ? SECOND : FIRST));
    // The first two requests race, so this settles their order.
    const inOrder = (request, response) => {
      isConfigRead ||= request.url.endsWith("/config.json");
      return isConfigRead ? serve(request, response) : setTimeout(inOrder, 5, request, response);
    };
    return withServer(inOrder, (url) => expectPython(`${url}/owner/name/resolve/main/`));
  });

  test.each([
    ["in answer to HEAD", (request) => request.method === "HEAD"],
    ["in a redirect", () => false],
  ])("the commit is followed if it is named only %s", (name, isNamed) => {
    const serve = (request, response) => {
      const [, revision, path] = /(?:resolve|name)\/(main|a+)\/(.*)/.exec(request.url);
      if (revision === "main" && name === "in a redirect")
        return status(307, { Location: `/api/resolve-cache/models/owner/name/${FIRST}/${path}` })(request, response);
      const headers = isNamed(request) ? { "X-Repo-Commit": FIRST } : {};
      return (FILES[path] ? file(FILES[path], headers) : status(404))(request, response);
    };
    return withServer(serve, async (url, requests) => {
      await expectPython(`${url}/owner/name/resolve/main`);
      const unpinned = requests.flatMap(({ url }) => url.split("/main/")[1] ?? []);
      expect(new Set(unpinned)).toEqual(new Set(["config.json", "modules.json"]));
    });
  });

  test("shards are of their index's commit", () => {
    const filesWith = (value) => ({
      "index.json": Buffer.from(JSON.stringify({ weight_map: { w: "shard" } })),
      shard: safetensorsFile({ w: { dtype: "U8", shape: [1], data_offsets: [0, 1] } }, Buffer.of(value)),
    });
    const heads = [FIRST];
    const serve = hub({ [FIRST]: filesWith(1), [SECOND]: filesWith(2) }, () => heads.pop() ?? SECOND);
    return withServer(serve, async (url) => {
      expect([...(await loadSafetensors(`${url}/owner/name/resolve/main/index.json`)).w.data]).toEqual([1]);
    });
  });
});

test.each([
  ["go on", { ETag: '"1"' }, false],
  ["start again", {}, false],
  ["start again for a worker", {}, true],
])("weights that break off among their matrices %s", (_name, headers, worker) => {
  const weights = FILES["model.safetensors"];
  const answers = [file(weights, headers, { most: weights.length - 1001 }), file(weights, headers)];
  const serve = (request, response) =>
    (request.url.endsWith("/model.safetensors") ? answers.shift() : site(status(404)))(request, response);
  return withServer(serve, async (url) => {
    await expectPython(`${url}/model`, { worker });
    expect(answers).toEqual([]);
  });
});

test("a page that was saved in place of a file is an error", async () => {
  for (const name of OPTIONAL) {
    const folder = tinyEncoder(NAME, { ...FILES, [name]: "\ufeff\r\n<HTML><body>Sign in</body></HTML>" });
    expect(await failure("invalid-model", () => loadBert(folder))).toContain(`${name} is an HTML page`);
  }
});

test("without the wasm, no weights are fetched, and a model's download stops", () =>
  jest.isolateModulesAsync(async () => {
    const { configure, loadModel } = await import("tensorlane");
    const { loadBert } = await import("tensorlane/bert");
    configure({ locateFile: (name) => `/missing/${name}` });
    const unavailable = { code: "backend-unavailable" };
    await withServer(site(status(404)), async (url, requests) => {
      await expect(loadBert(`${url}/model`)).rejects.toMatchObject(unavailable);
      expect(requests.filter(({ url }) => url.includes("safetensors"))).toEqual([]);
    });
    const signals = [];
    const fetch = (_url, { signal }) => new Promise(() => signals.push(signal));
    await expect(loadModel("https://models.example/model", { fetch })).rejects.toMatchObject(unavailable);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
  }));
