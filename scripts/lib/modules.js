// Copies the wasm files into the package. Each gets a custom section that names it and the set that it belongs to,
// by which js/wasm/variants.ts knows a module that a program hands over.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { sha256 } from "./cache.js";

/**
 * Tells this set of builds from that of any other version.
 * @param {string} modules where CMake put them
 */
export function coreDigest(modules) {
  const files = readdirSync(modules).filter((name) => /^\w+(\.web)?\.wasm$/.test(name));
  return sha256(Buffer.concat(files.sort().map((name) => readFileSync(join(modules, name))))).slice(0, 8);
}

/** @param {string} name in ASCII, and short enough for each length to take one byte */
function emptySection(name) {
  return Buffer.from([0, name.length + 1, name.length, ...Buffer.from(name)]);
}

/**
 * The web's glue and Node's are linked apart, and share one wasm file.
 * @param {string} modules where CMake put them
 * @param {string} folder
 * @param {string[]} others the paths of wasm files that are built apart
 */
export function copyModules(modules, folder, ...others) {
  mkdirSync(folder, { recursive: true });
  const digest = coreDigest(modules);
  /** @type {(name: string, wasm: Buffer) => void} */
  const write = (name, wasm) =>
    writeFileSync(join(folder, `${name}.wasm`), Buffer.concat([wasm, emptySection(`tensorlane ${name} ${digest}`)]));
  for (const file of readdirSync(modules).filter((name) => name.endsWith(".js"))) {
    const [variant, environment] = file.split(".");
    const name = `${variant}.${environment}`;
    const wasm = readFileSync(join(modules, `${name}.wasm`));
    if (!wasm.equals(readFileSync(join(modules, `${variant}.web.wasm`)))) throw new Error(`${name} has its own wasm`);
    write(variant, wasm);
  }
  for (const path of [...["tosa", "webgpu", "pixels"].map((name) => join(modules, `${name}.wasm`)), ...others])
    write(basename(path, ".wasm"), readFileSync(path));
}
