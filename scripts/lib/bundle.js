// Bundles js/ into dist/, once for browsers and once for Node, and writes the type declarations.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { root } from "./paths.js";
import { run } from "./shell.js";

export const dist = join(root, "dist");

/** The image decoders are CommonJS, and require Node's own modules. */
const REQUIRE = 'import { createRequire } from "node:module";\nconst require = createRequire(import.meta.url);';

/**
 * The other entry points import the main bundle and the vision one, so that a program has one copy of each.
 * @param {"browser" | "node"} platform
 * @returns {import("esbuild").Plugin}
 */
function siblings(platform) {
  const paths = { "#tensorlane": `./${platform}.js`, "#vision": `./${platform}.vision.js` };
  return {
    name: "siblings",
    setup: (build) => build.onResolve({ filter: /^#(tensorlane|vision)$/ }, ({ path }) => ({ path: paths[path], external: true })),
  };
}

export async function bundle() {
  const esbuild = await import("esbuild");
  for (const platform of /** @type {const} */ (["browser", "node"])) {
    /**
     * @param {Record<string, string>} entryPoints
     * @param {import("esbuild").BuildOptions} [more]
     */
    const build = (entryPoints, more) =>
      esbuild.build({
        absWorkingDir: root,
        entryPoints,
        outdir: dist,
        bundle: true,
        format: "esm",
        target: "es2022",
        platform,
        alias: { "#platform": `./js/platform/${platform}.ts`, "#pixels": `./js/vision/pixels/${platform}.ts` },
        external: ["*.glue.js"],
        plugins: [siblings(platform)],
        ...more,
      });
    await build({ [platform]: "js/index.ts", [`${platform}.worker`]: "js/worker/main.ts" });
    await build({ [`${platform}.vision`]: "js/vision/index.ts" }, platform === "node" ? { banner: { js: REQUIRE } } : {});
    if (platform === "node") await build({ cli: "js/cli/main.ts" }, { banner: { js: "#!/usr/bin/env node" } });
  }
  chmodSync(join(dist, "cli.js"), 0o755);
  const declarations = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--outDir", join(dist, "types")];
  run(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), ...declarations]);
}
