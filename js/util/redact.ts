// Keeps a URL's password and query, which may hold a token, out of error messages.
import { messageOf } from "../errors.js";

/** A shorter value is no secret, and hiding it would garble a message. */
const SHORTEST_SECRET = 4;

/**
 * Whether a query's pair has a short, plain word, as in "download=true", under a name that does not suggest a secret.
 */
function isHarmless(pair: string): boolean {
  return /^\w+=[a-z]{1,7}$/.test(pair) && !/(token|key|sig|secret|pass|auth|code)\w*=/i.test(pair);
}

function parses(location: string): boolean {
  try {
    return Boolean(new URL(location, "http://base"));
  } catch {
    return false;
  }
}

/** Splits a URL or a path into the part that a message may show and the parts that it may not. */
function split(location: string): { shown: string; credentials: string; query: string } {
  // A password with a slash or a question mark in it makes a URL invalid, and then ends at the last "@".
  const userinfo = parses(location) ? /^([^/?#]*\/\/|\w+:\/|(?=[^/?#@]*:))([^/?#]*)@/ : /^(.*?\/\/)(.*)@/s;
  const [, , credentials = ""] = userinfo.exec(location) ?? [];
  const rest = location.replace(userinfo, "$1");
  // A file's name may have a "#", so without a scheme it takes an "=" to start a fragment.
  const end = rest.search(/^\s*https?:/i.test(location) ? /[?#]|$/ : /\?|#.*=|$/s);
  return { shown: rest.slice(0, end), credentials, query: rest.slice(end) };
}

/** A URL or a path as a message shows it. */
export function publicPart(location: string): string {
  return split(location).shown;
}

/** Takes the secrets of `location` out of text that fetch or a server wrote, and those of any other URL in it. */
export function redact(text: string, location: string): string {
  const { shown, credentials, query } = split(location);
  const pairs = query.split(/[?#&]/).filter((pair) => !isHarmless(pair));
  const values = pairs.flatMap((pair) => [pair.slice(pair.indexOf("=") + 1), ...new URLSearchParams(pair).values()]);
  const secrets = [credentials.slice(credentials.indexOf(":") + 1), ...values];
  return secrets
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length)
    .reduce(
      (rest, secret) => rest.replaceAll(secret, "***"),
      text.replaceAll(location, () => shown).replace(/(\/\/)[^\s/]*@|[?#][^\s?#=]*=[^\s"'<>]*/g, "$1"),
    );
}

/**
 * Gives the cause to report for a failure at `location`. Logs print a cause whole, so one that may quote a secret is
 * replaced.
 */
export function safeCause(error: unknown, location: string): unknown {
  const message = redact(messageOf(error), location);
  if ((Object(error) as Partial<Error>).name === "TensorlaneError") return error;
  if (message === messageOf(error) && publicPart(location) === location) return error;
  const { status, refusal } = Object(error) as { status?: number; refusal?: unknown };
  return Object.assign(new Error(message), status && { status, refusal });
}
