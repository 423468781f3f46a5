// The option `cache` for a model of many files, of which some are absent. No load may mix two revisions.
import { describe, expect, test } from "@jest/globals";
import { loadSafetensors } from "tensorlane/graph";
import { failure } from "../support/expectations.js";
import { status } from "../support/faulty-server.js";
import { digestOf, signedRedirect, withSite } from "../support/mutable-site.js";
import { filesOf, folderOf, safetensorsFile, TORCH, withBert } from "../support/torch-fixtures.js";
import { tryEncoder } from "../support/torch-trials.js";

const NAME = "embedder";
const FILES = { ...filesOf(NAME), "tokenizer.json": undefined };
const [FIRST, SECOND] = ["a", "b"].map((digit) => digit.repeat(40));
const OUTAGE = status(503, { "Retry-After": "100" });

const embed = (location, cache) =>
  withBert(location, { cache }, async (bert) => [...(await bert.embed(["the cat"]))[0]]);

async function expectPython(location, cache) {
  const { miscut, embedding } = await withBert(location, { cache }, (bert) => tryEncoder(bert, TORCH.encoders[NAME]));
  expect(miscut).toEqual([]);
  expect(embedding).toBeLessThan(2e-5);
}

const under = (prefix, files) => Object.fromEntries(Object.entries(files).map(([name, each]) => [prefix + name, each]));

/** Makes the files the head of /owner/name. The weights lie behind a signed redirect. */
function push(site, commit, files, namesCommit = () => true) {
  const blob = `/blobs/${digestOf(files["model.safetensors"])}`;
  const routes = { ...files, "model.safetensors": signedRedirect(blob) };
  for (const revision of ["main", commit]) Object.assign(site.files, under(`/owner/name/resolve/${revision}/`, routes));
  site.files[blob] = files["model.safetensors"];
  site.headers = (bytes, request) =>
    namesCommit(request) ? { ETag: `"${digestOf(bytes)}"`, "X-Repo-Commit": commit } : {};
  site.absent = (request, response) =>
    status(404, namesCommit(request) ? { "X-Repo-Commit": commit } : {})(request, response);
}

function plain(absent) {
  return (site) => Object.assign(site, { files: under("/owner/name/", FILES), absent });
}

test.each([
  ["a hub", (site) => push(site, FIRST, FILES)],
  ["a mirror that names versions only for HEAD", (site) => push(site, FIRST, FILES, ({ method }) => method === "HEAD")],
  ["a plain server", plain(status(404))],
  ["a store that answers 403 for what it lacks", plain(status(403, {}, "<Error>AccessDenied</Error>"))],
  ["a single-page app", plain(status(200, { "Content-Type": "text/html" }, "<!-- app --><html>Loading</html>"))],
])("a model from %s downloads nothing the second time, and opens offline", (_name, arrange) =>
  withSite({}, async (site) => {
    arrange(site);
    const [location, cache] = [`${site.url}/owner/name?token=1`, folderOf({})];
    await expectPython(location, cache);
    expect(await site.watch(() => expectPython(location, cache))).toMatchObject({ sent: 0 });
    site.disconnect();
    await expectPython(location, cache);
  }),
);

test("a hub is asked for its commit alone, and a new commit brings only the files that changed", () =>
  withSite({}, async (site) => {
    const load = (
      (cache) => () =>
        expectPython(`${site.url}/owner/name/resolve/main`, cache)
    )(folderOf({}));
    const HEADS = ["config.json", "modules.json"].map((name) => `HEAD /owner/name/resolve/main/${name}`);
    push(site, FIRST, FILES);
    await load();
    expect((await site.watch(load)).requests.sort()).toEqual(HEADS);
    const config = Buffer.concat([FILES["tokenizer_config.json"], Buffer.from("\n")]);
    push(site, SECOND, { ...FILES, "tokenizer_config.json": config });
    expect((await site.watch(load)).sent).toBe(config.length);
    expect((await site.watch(load)).requests.sort()).toEqual(HEADS);
  }));

describe.each([
  ["a hub", (site, commit, files) => push(site, commit, files)],
  ["a plain server", (site, _commit, files) => (site.files = under("/owner/name/", files))],
])("when %s has a new revision", (_name, publish) => {
  const weights = Buffer.from(FILES["model.safetensors"]);
  for (let at = 8 + weights.readUInt32LE(0); at < weights.length; at += 4)
    weights.writeFloatLE(weights.readFloatLE(at) * 1.5, at);
  const words = FILES["vocab.txt"].toString().split("\n");
  const [one, other] = [words.indexOf("the"), words.length - 2];
  [words[one], words[other]] = [words[other], words[one]];
  const vocabulary = Buffer.from(words.join("\n"));
  const CHANGED = { ...FILES, "model.safetensors": weights, "vocab.txt": vocabulary };

  test.each(["model.safetensors", "vocab.txt", "config.json"])("an outage of %s mixes nothing", (name) =>
    withSite({}, async (site) => {
      const mixes = [{ "model.safetensors": weights }, { "vocab.txt": vocabulary }];
      const answers = [];
      for (const changes of [{}, CHANGED, ...mixes]) answers.push(await embed(folderOf({ ...FILES, ...changes })));
      expect(new Set(answers.map(String)).size).toBe(4);

      const [location, cache] = [`${site.url}/owner/name`, folderOf({})];
      publish(site, FIRST, FILES);
      await embed(location, cache);
      publish(site, SECOND, CHANGED);
      site.fault = ({ url }) => url.endsWith(`/${name}`) && OUTAGE;
      // The weights come last, when the new vocabulary has been read.
      if (name === "model.safetensors") await failure("fetch-failed", () => embed(location, cache));
      else expect(await embed(location, cache)).toEqual(answers[0]);
      site.disconnect();
      expect(await embed(location, cache)).toEqual(answers[0]);
      site.fault = () => undefined;
      expect(await embed(location, cache)).toEqual(answers[1]);
      site.disconnect();
      expect(await embed(location, cache)).toEqual(answers[1]);
    }),
  );

  test("a file that appears or goes is noticed, and remembered offline", () =>
    withSite({}, async (site) => {
      const [location, cache] = [`${site.url}/owner/name`, folderOf({})];
      const limited = { ...FILES, "sentence_bert_config.json": Buffer.from('{"max_seq_length":3}') };
      const revisions = [limited, { ...FILES, "sentence_bert_config.json": undefined }, limited];
      const answers = [];
      for (const [index, files] of revisions.entries()) {
        answers.push(await embed(folderOf(files)));
        publish(site, String(index).repeat(40), files);
        site.fault = () => undefined;
        expect(await embed(location, cache)).toEqual(answers[index]);
        site.disconnect();
        expect(await embed(location, cache)).toEqual(answers[index]);
      }
      expect(answers[0]).not.toEqual(answers[1]);
    }));
});

test("loadSafetensors stores a file, an index with its shards, and an array of shards", () => {
  const shard = (name, value) =>
    safetensorsFile({ [name]: { dtype: "U8", shape: [1], data_offsets: [0, 1] } }, Buffer.of(value));
  const index = Buffer.from(JSON.stringify({ weight_map: { a: "a", b: "b" } }));
  return withSite({ "/a": shard("a", 1), "/b": shard("b", 2), "/index.json": index }, async (site) => {
    const { url } = site;
    const cache = folderOf({});
    const read = async (source) => Object.values(await loadSafetensors(source, { cache })).map(({ data }) => data[0]);
    const readAll = () => Promise.all([`${url}/a`, `${url}/index.json`, [`${url}/a`, new URL("/b", url)]].map(read));
    const result = [[1], [1, 2], [1, 2]];
    expect(await readAll()).toEqual(result);
    expect(await site.watch(readAll)).toMatchObject({ result, sent: 0 });
    site.disconnect();
    expect(await readAll()).toEqual(result);
  });
});
