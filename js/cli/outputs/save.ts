// Writes results to files.
import { randomUUID } from "node:crypto";
import { lstat, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { quoted } from "../../errors.js";
import type { Tensor } from "../../types.js";
import { Failure, systemMessage } from "../failure.js";
import { writeNpy } from "../formats/npy.js";

const WINDOWS_DEVICES = /^(con|prn|aux|nul|com\p{N}|lpt\p{N})$/iu;

/** Only letters and digits of a name survive, so it cannot lead anywhere. Some file systems ignore case. */
function claimFileName(name: string, taken: Set<string>): string {
  const plain = name.normalize("NFKC").replace(/[^\p{L}\p{N}_-]+/gu, "_");
  const stem = Array.from(plain.replace(/^[_-]+/, "") || "output")
    .slice(0, 60)
    .join("");
  for (let number = 1; ; number++) {
    const candidate = number === 1 ? stem : `${stem}-${number}`;
    if (taken.has(candidate.toUpperCase()) || WINDOWS_DEVICES.test(candidate)) continue;
    taken.add(candidate.toUpperCase());
    return `${candidate}.npy`;
  }
}

function cannotWrite(path: string, error: unknown): Failure {
  return new Failure("write-failed", `Cannot write ${quoted(path)}: ${systemMessage(error)}`);
}

/** Unless the path is a link or a device, a failure leaves no part of the file, and an earlier one as it was. */
export async function saveWhole(path: string, bytes: Uint8Array): Promise<void> {
  const isSpecial = await lstat(path).then(
    (stats) => !stats.isFile(),
    () => false,
  );
  const draft = isSpecial ? path : join(dirname(path), `.${randomUUID()}.part`);
  try {
    await writeFile(draft, bytes);
    if (!isSpecial) await rename(draft, path);
  } catch (error) {
    if (!isSpecial) await rm(draft, { force: true }).catch(() => undefined);
    throw cannotWrite(path, error);
  }
}

/** For a path that the user gave. */
export async function saveArray(path: string, tensor: Tensor): Promise<void> {
  await writeFile(path, writeNpy(tensor)).catch((error: unknown) => {
    throw cannotWrite(path, error);
  });
}

/** Gives the path of each, in order. */
export async function saveOutputs(
  folder: string,
  outputs: readonly { name: string; tensor: Tensor }[],
): Promise<string[]> {
  const taken = new Set<string>();
  const paths: string[] = [];
  try {
    await mkdir(folder, { recursive: true });
    for (const { name, tensor } of outputs) {
      const path = join(folder, claimFileName(name, taken));
      paths.push(path);
      // A link of that name is replaced, not followed.
      await rm(path, { force: true });
      await writeFile(path, writeNpy(tensor), { flag: "wx" });
    }
  } catch (error) {
    throw cannotWrite(paths.at(-1) ?? folder, error);
  }
  return paths;
}
