// Reads an image's or a sound's file from bytes, a Blob or a path.
import { readFromDisk } from "#disk";
import { TensorlaneError } from "#tensorlane";
import { messageOf } from "../../../errors.js";
import { publicPart, safeCause } from "../../../util/redact.js";
import { bytesOf, DETACHED, isDetached, kindOf } from "../../../util/values.js";
import { badInput } from "../errors.js";

export interface FileRules {
  /** The name by which messages refer to a file that has none. */
  unnamed: string;
  mostMebibytes: number;
}

/** `isBorrowed` says that the bytes are still the caller's. */
export type FileUser<T> = (bytes: Uint8Array, name: string, isBorrowed: boolean) => Promise<T>;

/** Gives nothing if the source is no file. Bytes in memory reach `use` before this returns. */
export function withFile<T>(source: unknown, rules: FileRules, use: FileUser<T>): Promise<T> | undefined {
  const { unnamed, mostMebibytes } = rules;
  const checkSize = (name: string, size: number) => {
    if (size <= mostMebibytes * 2 ** 20) return;
    const limit = mostMebibytes % 1024 ? `${mostMebibytes} MiB` : `${mostMebibytes / 1024} GiB`;
    throw new TensorlaneError("limit-exceeded", `${name} has ${size} bytes. The limit is ${limit}`);
  };
  const take = (bytes: Uint8Array, name: string, isBorrowed: boolean) => {
    if (bytes.length === 0) throw badInput(`${name} is empty`);
    checkSize(name, bytes.length);
    return use(bytes, name, isBorrowed);
  };
  const takeOnceRead = (reading: Promise<Uint8Array>, name: string, location = "") =>
    reading.then(
      (bytes) => take(bytes, name, false),
      (error: unknown) => {
        if (error instanceof TensorlaneError) throw error;
        const cause = safeCause(error, location);
        throw new TensorlaneError("fetch-failed", `${name} cannot be read: ${messageOf(cause)}`, { cause });
      },
    );

  if (isDetached(source)) throw badInput(`${unnamed} ${DETACHED}`);
  switch (kindOf(source)) {
    case "Uint8Array":
      return take(bytesOf(source as Uint8Array), unnamed, true);
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return take(new Uint8Array(source as ArrayBuffer), unnamed, true);
    case "Blob":
    case "File": {
      const blob = source as Blob & Partial<File>;
      const name = blob.name || unnamed;
      checkSize(name, blob.size);
      const reading = blob.arrayBuffer().then((buffer) => new Uint8Array(buffer));
      return takeOnceRead(reading, name);
    }
    case "String":
    case "URL": {
      const location = String(source);
      if (!readFromDisk || /^(https?|data|blob):/i.test(location)) {
        throw badInput(`${unnamed} is not fetched from a URL. Pass await (await fetch(url)).blob()`);
      }
      const name = publicPart(location) || '""';
      const reading = readFromDisk(location, (size) => {
        checkSize(name, size);
      });
      return takeOnceRead(reading, name, location);
    }
  }
  return undefined;
}
