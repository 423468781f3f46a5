// Chooses the names of saved files.
import { lstatSync, statSync } from "node:fs";

const WINDOWS_DEVICES = /^(con|prn|aux|nul|com\p{N}|lpt\p{N})$/iu;

/**
 * Makes a function that turns names into stems of file names, no two alike even where a file system ignores case. Only
 * letters, digits, "_" and "-" of a name survive, so it cannot escape its folder.
 */
export function nameClaimer(): (name: string, isKept?: (stem: string) => boolean) => string {
  const taken = new Set<string>();
  const lastNumbers = new Map<string, number>();
  return (name, isKept) => {
    const plain = name.normalize("NFKC").replace(/[^\p{L}\p{N}_-]+/gu, "_");
    const stem = Array.from(plain.replace(/^[_-]+/, "") || "output")
      .slice(0, 60)
      .join("");
    for (let number = (lastNumbers.get(stem) ?? 0) + 1; ; number++) {
      const candidate = number === 1 ? stem : `${stem}-${number}`;
      if (taken.has(candidate.toUpperCase()) || WINDOWS_DEVICES.test(candidate) || isKept?.(candidate)) continue;
      taken.add(candidate.toUpperCase());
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
