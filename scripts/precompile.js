// Compiles what `npm test`, `npm run fuzz` and `npm run test:sanitized` would compile first, and runs nothing.
// .ci/run does this on idle cores, while other suites run.
import { buildNative, buildSanitizedModule } from "./lib/cmake.js";
import { main } from "./lib/shell.js";
import { installToolchain } from "./lib/toolchain.js";

await main(async () => {
  const toolchain = await installToolchain();
  await buildNative(toolchain, "core_tests");
  await buildNative(toolchain, "fuzzer");
  await buildSanitizedModule(toolchain);
});
