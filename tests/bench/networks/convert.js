// Converts a network of the catalog into a folder of the cache, the first time that it is asked for.

import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cached, digestOfFiles } from "../../../scripts/lib/cache.js";
import { pythonPackages, readRequirements } from "../../../scripts/lib/packages.js";
import { root } from "../../../scripts/lib/paths.js";

const HERE = "tests/bench/networks";
const requirements = readRequirements(join(root, HERE, "requirements.txt"));

function convert({ name, family, sizes, form }, settings) {
  const request = { family, sizes, form, ...settings };
  const modules = ["convert", "network", family, `to_${request.format}`].map((module) => `${HERE}/${module}.py`);
  return cached(`network-${name}`, [request, requirements, digestOfFiles(...modules)], async (folder) => {
    const { python, env } = await pythonPackages("converters", requirements);
    console.error(`Converting ${name} to ${request.format} at a batch of ${request.batch}, once.`);
    mkdirSync(folder);
    const args = [join(root, HERE, "convert.py"), folder, JSON.stringify(request)];
    const { status, stderr } = spawnSync(python, args, { env, encoding: "utf8", maxBuffer: Infinity });
    if (status !== 0) throw new Error(`The conversion of ${name} failed:\n${stderr.slice(-4000)}`);
  });
}

/** Gives an entry of the corpus's form, with the `folder` of the files that it names. */
export async function toTflite(network, batch = 1) {
  const folder = await convert(network, { format: "tflite", batch });
  const entry = JSON.parse(readFileSync(join(folder, "entry.json"), "utf8"));
  const name = batch > 1 ? `${network.name}_x${batch}` : network.name;
  return { name, ...entry, path: join(folder, entry.file), folder };
}

/** Gives the file's path. With `channelsFirst` it takes an image in the layout of PyTorch's exports. */
export async function toOnnx(network, { channelsFirst = false } = {}) {
  return join(await convert(network, { format: "onnx", batch: 1, channels_first: channelsFirst }), "model.onnx");
}
