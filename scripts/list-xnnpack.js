// Rewrites cmake/xnnpack/linked.txt, the list of XNNPACK's files that the build compiles. It links the core with the
// whole library, and reads from the linker's map which files were kept.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, buildXnnpack, configureWasm } from "./lib/cmake.js";
import { root } from "./lib/paths.js";
import { announce, main, run } from "./lib/shell.js";
import { installToolchain } from "./lib/toolchain.js";

await main(async () => {
  const toolchain = await installToolchain();
  const xnnpack = await buildXnnpack(toolchain, { whole: true });
  const folder = await configureWasm(toolchain);
  await build(toolchain, folder, ["objects"], "Compiling the core");

  const options = { cwd: folder, env: toolchain.env };
  const kept = ["fixed", "relaxed"].flatMap((simd) => {
    const inputs = execFileSync("ninja", ["-t", "inputs", `${simd}.web`], { ...options, encoding: "utf8" });
    const objects = inputs.split("\n").filter((path) => path.endsWith(".o"));
    const library = join(xnnpack, `lib/libxnnpack_${simd}.a`);
    const flags = [
      "-O2",
      "-pthread",
      "-fwasm-exceptions",
      "-Wno-version-check",
      "--oformat=bare",
      "-Wl,-Map=whole.map",
    ];
    run("em++", [...flags, ...objects, library, "-o", "whole.wasm"], options);
    const map = readFileSync(join(folder, "whole.map"), "utf8");
    return [...map.matchAll(/libxnnpack_\w+\.a\((.+?)\.o\)/g)].map(([, file]) => file);
  });
  const files = [...new Set(kept)].sort();
  writeFileSync(join(root, "cmake/xnnpack/linked.txt"), `${files.join("\n")}\n`);
  announce(`The core links ${files.length} of XNNPACK's files`);
});
