// Bundles js/ into dist/, and writes the type declarations. No bundle is split: service workers refuse dynamic imports, and
// so does Vite within a worker.
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { declareTypes } from "./declarations.js";
import { ENTRIES, platformAliases } from "./entries.js";
import { gluePlugin } from "./glue.js";
import { coreDigest } from "./modules.js";
import { root } from "./paths.js";

export const dist = join(root, "dist");

/** @typedef {import("esbuild").BuildOptions} BuildOptions */

/** @type {BuildOptions} */
const BROWSER = { platform: "browser", format: "esm", minify: true };

/** @type {BuildOptions} */
const NODE = { platform: "node", format: "esm" };

/**
 * @type {BuildOptions} The scripts of Node's workers are valid both as ES modules and as CommonJS, since bundlers copy them into
 * folders of either kind. They are told where any other file is.
 */
const NODE_SCRIPT = {
  platform: "node",
  format: "cjs",
  define: { "import.meta.url": '""' },
  banner: {
    js: 'import("node:module").then((loader) => {\n"use strict";\nconst require = loader.createRequire(process.execPath);',
  },
  footer: { js: "});" },
};

/**
 * @type {BuildOptions} A script that a worker imports has neither imports nor exports, and so is valid in a folder of either
 * kind. It takes the little that it needs of the main bundle from the source.
 */
const IMPORTED_SCRIPT = { format: "iife", define: { "import.meta.url": '""' } };

/** @type {BuildOptions} For loaders that cannot require an ES module, such as Jest's. */
const COMMONJS = {
  platform: "node",
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  define: { "import.meta.url": "moduleUrl" },
  banner: { js: '"use strict";\nconst moduleUrl = require("node:url").pathToFileURL(__filename).href;' },
};

/**
 * The other entry points import the main bundle and each other, so that a program has one copy of each.
 * @param {BuildOptions} target
 * @returns {import("esbuild").Plugin}
 */
function siblings({ platform, format, outExtension }) {
  const extension = outExtension?.[".js"] ?? ".js";
  return {
    name: "siblings",
    setup: (build) =>
      build.onResolve({ filter: /^#/ }, ({ path }) => {
        const entry = format === IMPORTED_SCRIPT.format ? undefined : ENTRIES.find(({ alias }) => alias === path);
        return entry && { path: `./${platform}${entry.suffix}${extension}`, external: true };
      }),
  };
}

/**
 * The glue and the image decoders require Node's own modules. An ES module imports those instead: a `require` of its own would need
 * `import.meta.url`, which a program's bundler may take away.
 * @type {import("esbuild").Plugin}
 */
const importedBuiltins = {
  name: "imported builtins",
  setup(build) {
    if (build.initialOptions.format !== "esm") return;
    build.onResolve({ filter: /^[a-z_:]+$/ }, ({ path, kind }) =>
      kind === "require-call" && isBuiltin(path)
        ? { path: path.replace("node:", ""), namespace: "builtin" }
        : undefined,
    );
    build.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `import builtin from "node:${path}"; module.exports = builtin;`,
    }));
  },
};

/**
 * The URLs of the builder, of WebGPU's script and of a worker's script are imported as they are. Minifying drops the comments that tell bundlers so.
 * @param {string} file
 */
function hideDynamicImport(file) {
  const hint = "/* webpackIgnore: true */ /* @vite-ignore */";
  writeFileSync(file, readFileSync(file, "utf8").replace(/await import\((?!")/g, `$&${hint}`));
}

/**
 * @param {BuildOptions} target
 * @param {Record<string, string>} entryPoints
 * @param {{ modules: string, outdir: string }} folders
 */
async function build(target, entryPoints, { modules, outdir }) {
  const esbuild = await import("esbuild");
  await esbuild.build({
    absWorkingDir: root,
    entryPoints,
    outdir,
    bundle: true,
    target: "es2022",
    alias: platformAliases(target.platform),
    plugins: [siblings(target), gluePlugin(modules), importedBuiltins],
    ...target,
    define: { ...target.define, CORE_DIGEST: JSON.stringify(coreDigest(modules)) },
  });
}

/**
 * @param {{ modules: string, outdir: string }} folders where CMake put the glue, and where the bundles go
 * @param {BuildOptions} target
 */
export async function bundleEntries(folders, target = NODE) {
  const name = target.platform;
  const entries = Object.fromEntries(ENTRIES.map(({ module, suffix }) => [name + suffix, `js/${module}.ts`]));
  const scripts = {
    [`${name}.worker`]: "js/execution/worker/main.ts",
    [`${name}.thread`]: `js/platform/${name}-thread.ts`,
  };
  await build(target, entries, folders);
  if (target === COMMONJS) return;
  await build(target === NODE ? NODE_SCRIPT : target, scripts, folders);
  await build({ ...target, ...IMPORTED_SCRIPT }, { [`${name}.images`]: "js/entries/image-worker/main.ts" }, folders);
  hideDynamicImport(join(folders.outdir, `${name}.worker.js`));
}

/** @param {string} modules where CMake put the glue */
export async function bundle(modules) {
  const folders = { modules, outdir: dist };
  for (const target of [BROWSER, NODE, COMMONJS]) await bundleEntries(folders, target);
  await build(
    BROWSER,
    { "browser.builder": "js/recipe/record.ts", "browser.webgpu": "js/devices/webgpu/runtime/device.ts" },
    folders,
  );
  hideDynamicImport(join(dist, "browser.js"));
  await build({ ...NODE, banner: { js: "#!/usr/bin/env node" } }, { cli: "js/entries/cli/main.ts" }, folders);
  chmodSync(join(dist, "cli.js"), 0o755);
  await declareTypes(join(dist, "types"));
}
