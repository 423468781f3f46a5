// Writes files atomically: a failure leaves the existing files as they were, and no part of a new one.
import { randomUUID } from "node:crypto";
import type { Stats } from "node:fs";
import { lstat, open, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { quoted } from "../../../errors.js";
import { Failure, systemMessage } from "../failure.js";

/** Bytes, whole or in parts. */
export type Contents = Uint8Array | readonly Uint8Array[];

export interface NewFile {
  /** A symbolic link at this path is replaced, not followed. */
  path: string;
  /** The name by which messages refer to the file. */
  name: string;
  /** This is called just before the file is written, so that only one file is in memory at a time. */
  contents(): Contents;
}

interface Replacement {
  file: NewFile;
  draft: string;
  /** What is at the path now. */
  earlier: Stats | undefined;
}

export function cannotWrite(name: string, error: unknown): Failure {
  return new Failure("write-failed", `Cannot write ${quoted(name)}: ${systemMessage(error)}`);
}

const ignore = () => undefined;

const besides = (path: string, extension: string) => join(dirname(path), `.${randomUUID()}.${extension}`);

async function writeDraft({ file, draft, earlier }: Replacement): Promise<void> {
  if (earlier?.isDirectory()) throw new Error("it is a folder");
  const kept = earlier?.isFile() ? earlier : undefined;
  const handle = await open(draft, "wx", kept?.mode);
  try {
    if (kept) {
      // Only some users may change a file's owner, and only some file systems have modes.
      await handle.chown(kept.uid, kept.gid).catch(ignore);
      await handle.chmod(kept.mode).catch(ignore);
    }
    await writeFile(handle, file.contents());
    // A full disk may be reported only now.
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Either all the files take their places, or none does. */
export async function replaceFiles(files: readonly NewFile[]): Promise<void> {
  const replacements: Replacement[] = [];
  const backups: string[] = [];
  const undo: (() => Promise<void>)[] = [];
  let current = "";
  try {
    for (const file of files) {
      current = file.name;
      const replacement = { file, draft: besides(file.path, "part"), earlier: await lstat(file.path).catch(ignore) };
      replacements.push(replacement);
      await writeDraft(replacement);
    }
    for (const [index, { file, draft, earlier }] of replacements.entries()) {
      current = file.name;
      // Nothing can fail after the last file, so that one needs no backup.
      if (earlier && index < replacements.length - 1) {
        const backup = besides(file.path, "old");
        await rename(file.path, backup);
        backups.push(backup);
        undo.push(() => rename(backup, file.path));
      }
      await rename(draft, file.path);
      if (!earlier) undo.push(() => rm(file.path));
    }
  } catch (error) {
    for (const step of undo) await step().catch(ignore);
    for (const { draft } of replacements) await rm(draft).catch(ignore);
    throw error instanceof Failure ? error : cannotWrite(current, error);
  }
  for (const backup of backups) await rm(backup).catch(ignore);
}
