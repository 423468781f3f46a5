// Builds and runs the C++ tests. Arguments go to GoogleTest: `npm run test:native -- --gtest_filter='Fusion.*'`.
import { join } from "node:path";
import { buildNative } from "./lib/cmake.js";
import { main, run } from "./lib/shell.js";
import { installToolchain } from "./lib/toolchain.js";

await main(async () => {
  const toolchain = await installToolchain();
  const folder = await buildNative(toolchain, "core_tests");
  const env = { UBSAN_OPTIONS: "print_stacktrace=1", ...toolchain.env };
  run(join(folder, "core_tests"), ["--gtest_brief=1", ...process.argv.slice(2)], { env, stdio: "inherit" });
});
