import { describe, expect, jest, test } from "@jest/globals";
import { createHash } from "node:crypto";
import { failure } from "../support/expectations.js";
import { tinyEncoder, TORCH, variantFolder, withBert } from "../support/torch-fixtures.js";
import { textOfRuns, tryRuns } from "../support/torch-trials.js";

const KINDS = ["embedder", "roberta", "unigram"];

describe("of long texts without white space, Python's tokens are kept", () => {
  test.each(KINDS)("by the tiny %s", (name) =>
    withBert(tinyEncoder(name), {}, async (bert) => expect(await tryRuns(bert, TORCH.encoders[name])).toEqual([])),
  );

  test.each(TORCH.variants.filter(({ runs }) => runs))("with $name", (variant) =>
    withBert(variantFolder(variant), {}, async (bert) => expect(await tryRuns(bert, variant)).toEqual([])),
  );

  test.each(["tagger", "unigram"])("and all of them by the token head of the tiny %s", (name) =>
    withBert(tinyEncoder(name), {}, async (bert) => {
      const { wholeRuns } = TORCH.encoders[name];
      const results = await bert.classify(wholeRuns.map(({ parts }) => textOfRuns(parts)));
      const spelt = results.map((tokens) => tokens.map(({ token }) => token).join(" "));
      const digests = spelt.map((text) => createHash("sha256").update(text).digest("hex"));
      expect(digests).toEqual(wholeRuns.map(({ digest }) => digest));
      expect(results.every((tokens) => tokens.every(({ index }, place) => index === place + 1))).toBe(true);
    }),
  );
});

/** How often a call looks at its signal, which is also when it lets other tasks in. */
async function countPauses(call) {
  const { signal } = new AbortController();
  const look = jest.spyOn(signal, "throwIfAborted");
  await call({ signal });
  return look.mock.calls.length;
}

describe.each(KINDS)("the tokenizer of the tiny %s", (name) => {
  test("pauses all through a word that it must read whole", () =>
    withBert(tinyEncoder(name), {}, async (bert) => {
      for (const letter of ["x", "я"])
        expect(await countPauses((options) => bert.embed([letter.repeat(200_000)], options))).toBeGreaterThan(100);
    }));

  test("pauses all through a text whose offsets it finds", () =>
    withBert(tinyEncoder(name), {}, async (bert) => {
      for (const text of ["я", "the cat "])
        expect(
          await countPauses((options) => bert.tokenize([text.repeat(2e5 / text.length)], options)),
        ).toBeGreaterThan(100);
    }));

  test("reads only the start of a text of many words", () =>
    withBert(tinyEncoder(name), {}, async (bert) => {
      const texts = name === "unigram" ? ["the cat "] : ["the cat ", "the,cat,", "北京。"];
      for (const text of texts)
        expect(await countPauses((options) => bert.embed([text.repeat(1e6)], options))).toBeLessThan(20);
    }));

  test("is stopped by a timer within one text", () =>
    withBert(tinyEncoder(name), {}, async (bert) => {
      const controller = new AbortController();
      const onTruncated = jest.fn();
      setTimeout(() => controller.abort("enough"));
      const call = bert.embed([`${"я".repeat(2e7)}${" cat".repeat(99)}`], { signal: controller.signal, onTruncated });
      await expect(call).rejects.toBe("enough");
      expect(onTruncated).not.toHaveBeenCalled();
    }));
});

test("a run of millions of spaces gives the tokens of a shorter one", () =>
  withBert(tinyEncoder("roberta"), {}, async (bert) => {
    // The first character keeps the engine from holding the text in single bytes, which it matches without a stack.
    const [long, short] = await bert.encode([9e6, 1000].map((count) => `中${" ".repeat(count)}x`));
    expect(long.ids).toEqual(short.ids);
  }));

test("a token head refuses a pair that no window can cover", () =>
  withBert(tinyEncoder("tagger"), {}, async (bert) => {
    const pair = ["the ".repeat(23), "cat ".repeat(30)];
    expect(await failure("invalid-input", () => bert.classify([pair]))).toMatch(/23 and 30 tokens.*takes 45/);
  }));

test("a run of marks that cannot be normalized in parts is refused", () => {
  const variant = TORCH.variants.find(({ name }) => name.startsWith("words at marks"));
  return withBert(variantFolder(variant), {}, async (bert) => {
    const text = `e${"\u0301\u0316".repeat(100_000)}`;
    expect(await failure("invalid-input", () => bert.embed([text]))).toMatch(/NFKC .* 1024 combining marks/);
  });
});
