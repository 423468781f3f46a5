// Reads or downloads one of the package's wasm files, and compiles it.
import { platform } from "#platform";
import { download } from "../io/download.js";
import { Downloads } from "../io/downloads.js";
import { cannotLoad } from "./assets.js";

const downloads = new Downloads<WebAssembly.Module>();
const attempted = new Set<string>();

async function downloadAndCompile({ href }: URL, signal: AbortSignal): Promise<WebAssembly.Module> {
  // The response that failed last time may be in the browser's cache.
  const init = attempted.has(href) ? { cache: "reload" as const } : undefined;
  attempted.add(href);
  let streamed: Promise<WebAssembly.Module | undefined> | undefined;
  const onStart = (response: Response) => {
    // Streaming insists on the media type, which not every server sends, and fails if the response breaks off.
    const isTyped = response.headers.get("Content-Type") === "application/wasm";
    streamed = isTyped ? WebAssembly.compileStreaming(response.clone()).catch(() => undefined) : undefined;
  };
  const { bytes, response } = await download(href, "The wasm", { signal, init, onStart });
  if (bytes[0] !== 0 && response.headers.get("Content-Type")?.startsWith("text/html"))
    throw new Error("the server answered with an HTML page");
  return (await streamed) ?? WebAssembly.compile(bytes as Uint8Array<ArrayBuffer>);
}

async function compile(url: URL, signal: AbortSignal): Promise<WebAssembly.Module> {
  try {
    const file = await platform.readLocalFile?.(url.href);
    return await (file ? WebAssembly.compile(file as Uint8Array<ArrayBuffer>) : downloadAndCompile(url, signal));
  } catch (cause) {
    throw cannotLoad(url, cause);
  }
}

/** Simultaneous callers share the download. */
export function compileFile(url: URL, signal?: AbortSignal): Promise<WebAssembly.Module> {
  return downloads.join(url.href, { signal }, (shared) => compile(url, shared));
}
