// Chooses the names of saved files.
import { lstatSync, statSync } from "node:fs";

const WINDOWS_DEVICES = /^(con|prn|aux|nul|com\p{N}|lpt\p{N})$/iu;

/** File systems allow 255, and a number and an extension follow. */
const MOST_STEM_BYTES = 230;

/** Only letters, digits, "_" and "-" survive of a name that a model chose, so it cannot escape its folder. */
export function stemOfOutput(name: string): string {
  const plain = name.normalize("NFKC").replace(/[^\p{L}\p{N}_-]+/gu, "_");
  return Array.from(plain.replace(/^[_-]+/, "") || "output")
    .slice(0, 60)
    .join("");
}

/**
 * The user's own name stays, so that a result can be found by it, and separate calls do not write one file. What would
 * leave the folder, hide the file or be refused by some file system becomes "_".
 */
export function stemOfInput(title: string): string {
  const { read } = new TextEncoder().encodeInto(title, new Uint8Array(MOST_STEM_BYTES));
  return title.slice(0, read).replace(/[\p{Cc}/\\<>:"|?*]|^\.|[. ]$/gu, "_") || "input";
}

/** Some file systems ignore case, and how an accent is encoded. */
const folded = (stem: string) => stem.normalize().toUpperCase();

/** Makes a function that numbers stems, so that no two are alike. A number never makes one of the `reserved` stems. */
export function nameClaimer(
  reserved: readonly string[] = [],
): (stem: string, isKept?: (stem: string) => boolean) => string {
  const [taken, others] = [new Set<string>(), new Set(reserved.map(folded))];
  const lastNumbers = new Map<string, number>();
  return (stem, isKept) => {
    for (let number = (lastNumbers.get(stem) ?? 0) + 1; ; number++) {
      const candidate = number === 1 ? stem : `${stem}-${number}`;
      const key = folded(candidate);
      if (taken.has(key) || (number > 1 && others.has(key))) continue;
      if (WINDOWS_DEVICES.test(candidate) || isKept?.(candidate)) continue;
      taken.add(key);
      lastNumbers.set(stem, number);
      return candidate;
    }
  };
}

/** Identifies what is at a path, and what a link there leads to. */
function identitiesOf(path: string): string[] {
  return [lstatSync, statSync].flatMap((look) => {
    try {
      const { dev, ino } = look(path, { bigint: true });
      return [`${dev}:${ino}`];
    } catch {
      return [];
    }
  });
}

/** Makes a test for whether a path is one of these files, however it is spelled or linked. */
export function oneOfFiles(paths: readonly string[]): (path: string) => boolean {
  const known = new Set(paths.flatMap(identitiesOf));
  return (path) => identitiesOf(path).some((identity) => known.has(identity));
}
