// Packs the checkout once for all the suites here. Jest runs this before the first of them.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execute, repository } from "./consumer.js";

export default function pack() {
  const folder = mkdtempSync(join(tmpdir(), "tensorlane-tarball-"));
  process.once("exit", () => rmSync(folder, { recursive: true }));
  const [{ filename }] = Object.values(
    JSON.parse(execute(repository, "npm", "pack", "--json", "--pack-destination", folder)),
  );
  process.env.TENSORLANE_TARBALL = join(folder, filename);
}
