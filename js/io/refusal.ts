// Turns a response whose status is not a success into an error, with the server's own explanation.
import { redact } from "../util/redact.js";
import { readChunks } from "./body.js";

const MOST_TEXT = 16_384;
const MOST_EXPLANATION = 400;
/** The status is known already, so the body is not worth a long wait. */
const BODY_SECONDS = 2;

/** What a `RefusalError` keeps of the response. */
export interface Refusal {
  /** The start of the body. */
  text: string;
  /** A hub's name for the error, such as "EntryNotFound". */
  hubCode: string | null;
  commit: string | null;
  /** How long the server asks us to wait, or zero. */
  waitSeconds: number;
}

export interface RefusalError extends Error {
  status: number;
  refusal: Refusal;
}

async function readText(response: Response, signal: AbortSignal | undefined): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  const take = (chunk: Uint8Array) =>
    (text += decoder.decode(chunk.subarray(0, MOST_TEXT), { stream: true })).length < MOST_TEXT;
  await readChunks(response, signal, take, BODY_SECONDS).catch(() => undefined);
  return text.slice(0, MOST_TEXT);
}

/** `Retry-After` is a number of seconds or a date. Hugging Face gives the seconds in `RateLimit` instead. */
function waitOf({ headers, status }: Response): number {
  const limit = status === 429 ? /\br=0\b.*?\bt=(\d+)/.exec(headers.get("RateLimit") ?? "")?.[1] : undefined;
  const after = headers.get("Retry-After") ?? limit ?? "0";
  if (/^[\d.]+$/.test(after)) return Number(after) || 0;
  return Math.max(0, (Date.parse(after) - (Date.parse(headers.get("Date") ?? "") || Date.now())) / 1000 || 0);
}

/** A hub explains in a header, and other servers in JSON or plain text. A page of markup would be noise. */
function explanationOf({ headers }: Response, text: string): string {
  const plain = /^\s*[<{]/.test(text) ? /"(?:error|message)"\s*:\s*"((?:[^"\\]|\\.)*)"/.exec(text)?.[1] : text;
  return headers.get("X-Error-Message") ?? plain ?? "";
}

export async function refusalOf(response: Response, location: string, signal?: AbortSignal): Promise<RefusalError> {
  const { status, statusText, headers } = response;
  const text = redact(await readText(response, signal), location);
  const explanation = redact(explanationOf(response, text), location).replace(/\s+/g, " ").trim();
  const waitSeconds = waitOf(response);
  let message = `the server answered ${status} ${statusText}`.trimEnd();
  if (waitSeconds > 0) message += `, and asks for a wait of ${Math.ceil(waitSeconds)} s`;
  if (!message.toLowerCase().includes(explanation.toLowerCase()))
    message += `: ${explanation.slice(0, MOST_EXPLANATION)}`;
  const refusal = { text, hubCode: headers.get("X-Error-Code"), commit: headers.get("X-Repo-Commit"), waitSeconds };
  return Object.assign(new Error(message), { status, refusal });
}
