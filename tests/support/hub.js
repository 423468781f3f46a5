// Downloads other makers' models from Hugging Face into the cache.

import { createWriteStream, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { cached } from "../../scripts/lib/cache.js";

const hub = process.env.HF_ENDPOINT || "https://huggingface.co";

/** Gives a folder with these files of a repository. */
function hubFolder(repository, files) {
  return cached(repository.replace("/", "--"), files, async (folder) => {
    for (const name of files) {
      const response = await fetch(`${hub}/${repository}/resolve/main/${name}`);
      if (!response.ok) throw new Error(`${response.url}: status ${response.status}`);
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      await pipeline(response.body, createWriteStream(join(folder, name)));
    }
  });
}

export const onnxMiniLm = () => hubFolder("Xenova/all-MiniLM-L6-v2", ["onnx/model.onnx"]);
