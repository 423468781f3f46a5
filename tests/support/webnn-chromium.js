// Unpacks the Chromium of @sparticuz/chromium, which has the WebNN backend that distributions' builds lack.

import { execFileSync } from "node:child_process";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { brotliDecompressSync, createBrotliDecompress } from "node:zlib";

const modules = fileURLToPath(new URL("../../node_modules", import.meta.url));
const source = join(modules, "@sparticuz/chromium");
const cache = join(modules, ".cache");

async function unpackInto(folder) {
  await pipeline(
    createReadStream(join(source, "bin/chromium.br")),
    createBrotliDecompress(),
    createWriteStream(join(folder, "chromium"), { mode: 0o755 }),
  );
  // WebNN lives in the GPU process, which needs a software renderer to start on a computer without a GPU.
  const renderer = brotliDecompressSync(await readFile(join(source, "bin/swiftshader.tar.br")));
  execFileSync("tar", ["-xf", "-", "-C", folder], { input: renderer });
}

/** The path of the executable, which the first call for each version of the package unpacks. */
export async function unpackWebnnChromium() {
  if (process.platform !== "linux" || process.arch !== "x64") {
    throw new Error(
      "@sparticuz/chromium runs only on Linux x64. Set TENSORLANE_WEBNN_CHROMIUM to a browser with WebNN.",
    );
  }
  const { version } = JSON.parse(await readFile(join(source, "package.json"), "utf8"));
  const folder = join(cache, `webnn-chromium-${version}`);
  const executable = join(folder, "chromium");
  if (existsSync(executable)) return executable;

  // Test files run in parallel, so each unpacks apart and the first to finish renames its copy into place.
  await mkdir(cache, { recursive: true });
  const draft = await mkdtemp(`${folder}-draft-`);
  try {
    await unpackInto(draft);
    await rename(draft, folder);
  } catch (error) {
    if (!existsSync(executable)) throw error;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  return executable;
}
