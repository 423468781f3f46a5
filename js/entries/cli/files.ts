// Reads the files that the user names.
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { quoted } from "../../errors.js";
import { badInput, Failure, systemMessage } from "./failure.js";

export interface InputFile {
  bytes: Buffer;
  /** The name by which messages refer to the file. */
  name: string;
}

export const nameOf = (path: string): string => (path === "-" ? "The standard input" : quoted(path));

/** The library's decoders name a `File` in their messages. */
export const asFile = ({ bytes, name }: InputFile): File => new File([bytes as Uint8Array<ArrayBuffer>], name);

export function cannotRead(path: string, error: unknown): Failure {
  const reason = /^https?:/i.test(path) ? "only a model can be a URL. Download it first" : systemMessage(error);
  // Node puts this character for a name's bytes that it cannot decode, and then cannot find the file.
  const hint = path.includes("\ufffd") ? ". Its name is not UTF-8, so rename it" : "";
  return new Failure("fetch-failed", `Cannot read ${quoted(path)}: ${reason}${hint}`);
}

/** The path "-" is the standard input. */
export async function readInputFile(path: string): Promise<InputFile> {
  const name = nameOf(path);
  const bytes = await (path === "-" ? buffer(process.stdin) : readFile(path)).catch((error: unknown) => {
    throw cannotRead(path, error);
  });
  if (bytes.length === 0) throw badInput(`${name} is empty`);
  return { bytes, name };
}

/** Windows PowerShell writes UTF-16, with a byte-order mark. */
export function encodingOf(bytes: Buffer): string {
  return { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
}

export function textOf({ bytes, name }: InputFile): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw badInput(`${name} is not valid text. Save it as UTF-8`);
  }
}
