// Tells whether a URL still holds the file that it held before, by the rules of HTTP's caches (RFC 9111).
import { platform } from "#platform";
import { publicPart } from "../util/redact.js";

/** What is kept of the response that brought a file. */
export interface Version {
  /** The final URL, after any redirects. */
  url: string;
  etag: string | null;
  lastModified: string | null;
  /** The headers that say how long the file stays fresh, which a 304 need not repeat. */
  cacheControl: string;
  expires: string | null;
  /** The time, as of `Date.now()`, until which the file may be used without revalidation. */
  freshUntil: number;
}

const dateIn = (headers: Headers, name: string) => Date.parse(headers.get(name) ?? "");

/**
 * Whether `Last-Modified` can identify the file. A date counts whole seconds, so a file may change again within the
 * second in which it was sent. If another origin hides the time of sending, our own clock stands in, with a minute to
 * spare.
 */
export function hasSettledDate(headers: Headers): boolean {
  return dateIn(headers, "Last-Modified") < (dateIn(headers, "Date") || Date.now() - 60_000);
}

/** A browser guesses a lifetime for a response that states none, unless it is told to ask the server. */
export function statesLifetime({ cacheControl, expires }: Version): boolean {
  return expires !== null || /max-age=/i.test(cacheControl);
}

/** No lifetime is guessed for a response that states none. Gives NaN for a header that is invalid. */
function freshUntil(response: Response, cacheControl: string, expires: string | null, askedAt: number): number {
  const { headers, redirected, type } = response;
  // Nothing shows how long a redirect holds, or how old another origin's response is if it hides its date.
  const isUnknown = redirected || (type === "cors" && platform.name === "browser" && !headers.has("Date"));
  if (isUnknown || /no-cache(?!=)/i.test(cacheControl) || headers.get("Vary")?.includes("*")) return 0;
  const date = dateIn(headers, "Date") || askedAt;
  const maxAge = /(?:^|[,\s])max-age=("?)(\d*)\1/i.exec(cacheControl)?.[2];
  // Date.parse would take "0" or "3600" for a year.
  const lifetime = maxAge === undefined ? Date.parse(expires?.match(/.*:.*/)?.[0] ?? "") - date : 1000 * Number(maxAge);
  return Math.min(date, askedAt - 1000 * parseInt(headers.get("Age") ?? "0")) + lifetime;
}

/** Gives nothing if the server forbids keeping the file. `earlier` is the version that the response has confirmed. */
export function versionOf(response: Response, askedAt: number, earlier?: Version): Version | undefined {
  const { headers } = response;
  const cacheControl = headers.get("Cache-Control") ?? earlier?.cacheControl ?? "";
  if (/no-store/i.test(cacheControl)) return undefined;
  const expires = headers.get("Expires") ?? earlier?.expires ?? null;
  const { url, etag, lastModified } = earlier ?? {
    url: response.url,
    etag: headers.get("ETag"),
    lastModified: hasSettledDate(headers) && !response.redirected ? headers.get("Last-Modified") : null,
  };
  const until = freshUntil(response, cacheControl, expires, askedAt);
  return { url, etag, lastModified, cacheControl, expires, freshUntil: until };
}

/** Gives the headers of a conditional request. A browser adds them itself, and would need CORS permission for ours. */
export function conditionsFor({ etag, lastModified }: Version): Record<string, string> | undefined {
  if (platform.name === "browser") return undefined;
  if (etag) return { "If-None-Match": etag };
  return lastModified ? { "If-Modified-Since": lastModified } : undefined;
}

export function isStrong(etag: string | null): boolean {
  return etag !== null && !etag.startsWith("W/");
}

export function isDigest(etag: string): boolean {
  return /^"[\da-f]{32}/i.test(etag);
}

/** Whether the response shows that the file is still this version. */
export function confirms({ url, status, headers }: Response, known: Version): boolean {
  // An ETag is valid for one URL. But one as long as a digest is also trusted under another query, which may be a new
  // signature.
  if (url !== known.url && !(isDigest(known.etag ?? "") && publicPart(url) === publicPart(known.url))) return false;
  return status === 304 || (status === 200 && isStrong(known.etag) && headers.get("ETag") === known.etag);
}
