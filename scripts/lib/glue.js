// Makes Emscripten's glue a plain module that exports its factory: it names no file, and starts nothing by itself.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";

/**
 * Replaces text that must be there, so that a change in Emscripten's output is noticed.
 * @param {string} code
 * @param {string | RegExp} before
 * @param {string} after
 */
function patch(code, before, after) {
  const patched = code.replace(before, () => after);
  if (patched === code) throw new Error(`Emscripten's glue no longer has ${before}`);
  return patched;
}

/**
 * @param {string} code
 * @param {string} name as "relaxed.web"
 */
function adapt(code, name) {
  code = patch(code, /new URL\("[\w.]+\.wasm",import\.meta\.url\)\.href/, '""');
  code = patch(code, "_scriptName=import.meta.url", '_scriptName=""');
  if (name.startsWith("plain")) return code;
  code = patch(code, /new Worker\(new URL\("[\w.]+",import\.meta\.url\),\{.*?\}\)/, "Module.startThread()");
  code = patch(code, "new WebAssembly.Memory(", "Module.createSharedMemory(");
  code = patch(code, /var isPthread = .*/s, "");
  if (name.endsWith("web")) return code;
  code = patch(code, 'const{createRequire}=await import("module");var require=createRequire(import.meta.url);', "");
  return patch(code, "global.Worker=worker_threads.Worker;", "");
}

/**
 * Resolves "#glue/relaxed.web" and the like, and "#embedded/pixels", which is a small wasm file as Base64.
 * @param {string} modules where CMake put them
 * @returns {import("esbuild").Plugin}
 */
export function gluePlugin(modules) {
  return {
    name: "glue",
    setup(build) {
      build.onResolve({ filter: /^#embedded\// }, ({ path }) => ({ path: basename(path), namespace: "embedded" }));
      build.onLoad({ filter: /./, namespace: "embedded" }, ({ path }) => ({
        contents: readFileSync(join(modules, `${path}.wasm`)),
        loader: "base64",
      }));
      build.onResolve({ filter: /^#glue\// }, ({ path }) => ({ path: basename(path), namespace: "glue" }));
      build.onLoad({ filter: /./, namespace: "glue" }, ({ path }) => ({
        contents: adapt(readFileSync(join(modules, `${path}.js`), "utf8"), path),
      }));
    },
  };
}
