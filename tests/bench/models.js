// The benchmark's models: the corpus's, and larger networks that are converted the first time they are asked for.

import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cached } from "../../scripts/lib/cache.js";
import { pythonPackages, readRequirements } from "../../scripts/lib/packages.js";
import { corpusFolder, corpusModel } from "../support/corpus.js";

/** The geometric means are of these. */
export const HEADLINE = [
  "mobilenet_v2_inat_bird_quant",
  "mobilenet_v1_025_224_float",
  "gen_mobilenet_v3_small_f16",
  "face_detection_short_range",
  "face_landmark",
  "palm_detection_lite",
  "hand_landmark_full",
  "pose_landmark_full",
  "selfie_segmentation",
  "movenet_lightning_ptq",
  "yamnet",
  "lyra_soundstream_encoder",
];

export const NETWORKS = ["resnet50_float", "resnet50_int8", "encoder_float", "encoder_dynamic-range"];

const script = fileURLToPath(new URL("networks/convert.py", import.meta.url));
const requirements = readRequirements(new URL("networks/requirements.txt", import.meta.url));

function convertNetworks() {
  return cached("networks", [requirements, readFileSync(script, "utf8")], async (folder) => {
    const { python, env } = await pythonPackages("converters", requirements);
    console.error("Converting the networks. This takes some minutes, once.");
    mkdirSync(folder);
    const { status, stderr } = spawnSync(python, [script, folder], { env, encoding: "utf8", maxBuffer: Infinity });
    if (status !== 0) throw new Error(`The conversion failed:\n${stderr.slice(-4000)}`);
  });
}

/**
 * @returns the model's entry in a manifest, with the `folder` and the `base` URL of the files that it names.
 *   A network's has `tenfold`, the entry of the same network at ten times the batch.
 */
export async function findModel(name) {
  if (!NETWORKS.includes(name)) return { ...corpusModel(name), folder: corpusFolder, base: "/corpus/" };
  const folder = await convertNetworks();
  const manifest = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
  const locate = (wanted) => {
    const entry = manifest.find((entry) => entry.name === wanted);
    return { ...entry, path: join(folder, entry.file), url: `/networks/${entry.file}`, folder, base: "/networks/" };
  };
  return { ...locate(name), tenfold: locate(`${name}_x10`) };
}
