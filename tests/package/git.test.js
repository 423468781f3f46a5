import { randomUUID } from "node:crypto";
import { appendFileSync, cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, expect, test } from "@jest/globals";
import { sampleSeed } from "../support/sample.js";
import { createProject, execute, repository, SEGMENTED } from "./consumer.js";

const project = createProject();
afterAll(project.remove);

/** Commits the working tree to a new repository, so that changes not yet committed are tested too. */
function snapshot() {
  const folder = join(project.folder, "snapshot");
  const files = execute(repository, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files.filter((file) => file && existsSync(join(repository, file)))) {
    cpSync(join(repository, file), join(folder, file));
  }
  // The cache has the wasm files of these very sources. A full run changes them, so that the core is compiled as well.
  if (!sampleSeed) appendFileSync(join(folder, "CMakeLists.txt"), `# ${randomUUID()}\n`);
  const settings = ["user.name=Test", "user.email=test@example.com", "commit.gpgSign=false"];
  const git = (...args) => execute(folder, "git", ...settings.flatMap((setting) => ["-c", setting]), ...args);
  git("init");
  git("add", "--all");
  git("commit", "--message", "Snapshot");
  return folder;
}

// npm runs `postprepare` in a clone of its own, and that builds the package.
test("the package builds itself when it is installed from a git URL", () => {
  project.install(`git+${pathToFileURL(snapshot())}`);
  expect(project.segment()).toEqual(SEGMENTED);
}, 1_800_000);
