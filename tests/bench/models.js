// Finds a model of the benchmark: in the corpus, in the folder of faults, or among the networks that are converted.

import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { corpusFolder, corpusModel, faultsFolder } from "../support/corpus.js";
import { NETWORKS } from "./networks/catalog.js";
import { toOnnx, toTflite } from "./networks/convert.js";
import { FAULTS } from "./sets.js";

function served(entry) {
  const base = `/networks/${entry.name}/`;
  return { ...entry, base, url: base + entry.file, folders: { [base]: entry.folder } };
}

function faultModel(name) {
  const manifest = JSON.parse(readFileSync(join(faultsFolder, "manifest.json"), "utf8"));
  const entry = manifest.find((entry) => entry.name === name);
  return served({ ...entry, path: join(faultsFolder, entry.file), folder: faultsFolder });
}

async function networkModel(network, { withOnnx, withTenfold }) {
  const model = served(await toTflite(network));
  if (withOnnx && network.hasOnnx) {
    const [path, base] = [await toOnnx(network), `/networks/${network.name}-onnx/`];
    model.onnxUrl = base + basename(path);
    model.folders[base] = dirname(path);
  }
  if (withTenfold && network.hasTenfold) {
    model.tenfold = served(await toTflite(network, 10));
    Object.assign(model.folders, model.tenfold.folders);
  }
  return model;
}

/**
 * @param {{ withOnnx?: boolean, withTenfold?: boolean }} twins Each takes a conversion of its own.
 * @returns the model's entry in a manifest, with the `folder` and the `base` URL of the files that it names, and the
 *   `folders` that a server needs for it. A network's may have an `onnxUrl`, and `tenfold`, the entry of the same
 *   network at ten times the batch.
 */
export async function findModel(name, twins = {}) {
  const network = NETWORKS.find((network) => network.name === name);
  if (network) return networkModel(network, twins);
  if (FAULTS.includes(name)) return faultModel(name);
  const entry = corpusModel(name);
  // Only the first case is timed, and LiteRT.js cannot run a later one that has another shape.
  return { ...entry, cases: entry.cases.slice(0, 1), folder: corpusFolder, base: "/corpus/", folders: {} };
}
