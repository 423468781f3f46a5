// Runs the linters and formatters: `npm run lint -- [--fix] [tool...] [path...]`, as in `npm run lint -- tidy src/graph`.
// Without a tool it runs them all, or with --fix those that can rewrite. Without a path it takes every file.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { checkExports, writeExports } from "./lib/entries.js";
import { installNodeModules, pythonPackages } from "./lib/packages.js";
import { root } from "./lib/paths.js";
import { announce, main, run } from "./lib/shell.js";
import { runClangTidy } from "./lib/tidy.js";

// Before version 22, clang-tidy spends most of its time in the standard library's headers.
const FROM_PYPI = ["clang-format==21.1.8", "clang-tidy==22.1.8", "ruff==0.17.8"];

/** @param {string} name */
async function fromPypi(name) {
  const { bin, env } = await pythonPackages("linters", FROM_PYPI);
  return { program: join(bin, name), env };
}

/**
 * @param {string} name
 * @param {string[]} args
 */
async function runFromPypi(name, args) {
  const { program, env } = await fromPypi(name);
  run(program, args, { env });
}

/**
 * @param {string} name
 * @param {string[]} args
 */
async function runFromNpm(name, args) {
  await installNodeModules();
  run(join(root, "node_modules/.bin", name), args);
}

async function checkLayers() {
  // The check reads imports with TypeScript's scanner, which may not be installed yet.
  await installNodeModules();
  (await import("./lib/layers.js")).checkLayers();
}

/**
 * @typedef {object} Tool
 * @property {string} name
 * @property {RegExp} files
 * @property {(files: string[]) => void | Promise<void>} check throws if it finds anything
 * @property {(files: string[]) => void | Promise<void>} [fix]
 */

/** @type {Tool[]} Each linter comes before the formatter that tidies up after its fixes. */
const TOOLS = [
  {
    name: "ruff",
    files: /\.py$/,
    check: (files) => runFromPypi("ruff", ["check", "--quiet", ...files]),
    fix: (files) => runFromPypi("ruff", ["check", "--quiet", "--fix", ...files]),
  },
  {
    name: "ruff-format",
    files: /\.py$/,
    check: (files) => runFromPypi("ruff", ["format", "--quiet", "--diff", ...files]),
    fix: (files) => runFromPypi("ruff", ["format", "--quiet", ...files]),
  },
  { name: "exports", files: /^(package\.json|js\/entries\/.*)$/, check: checkExports, fix: writeExports },
  { name: "layers", files: /^(src|bindings|js)\//, check: checkLayers },
  { name: "tsc", files: /^js\/.*\.ts$/, check: () => runFromNpm("tsc", ["-p", "tsconfig.json"]) },
  {
    name: "eslint",
    files: /\.[cm]?[jt]s$/,
    check: (files) => runFromNpm("eslint", ["--max-warnings=0", ...files]),
    fix: (files) => runFromNpm("eslint", ["--max-warnings=0", "--fix", ...files]),
  },
  {
    name: "prettier",
    files: /\.([cm]?[jt]s|json|md|html|css)$/,
    check: (files) => runFromNpm("prettier", ["--log-level=warn", "--check", ...files]),
    fix: (files) => runFromNpm("prettier", ["--log-level=warn", "--write", ...files]),
  },
  {
    name: "clang-format",
    files: /\.(cpp|h)$/,
    check: (files) => runFromPypi("clang-format", ["--dry-run", "--Werror", ...files]),
    fix: (files) => runFromPypi("clang-format", ["-i", ...files]),
  },
  { name: "tidy", files: /\.(cpp|h)$/, check: async (files) => runClangTidy(await fromPypi("clang-tidy"), files) },
];

/**
 * @param {string[]} paths
 * @returns {string[]} the files there that git does not ignore
 */
function listFiles(paths) {
  const missing = paths.find((path) => !existsSync(path));
  if (missing) throw new Error(`${missing} is neither a path nor one of ${TOOLS.map(({ name }) => name).join(", ")}`);
  const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ...paths];
  return execFileSync("git", args, { encoding: "utf8" }).split("\0").filter(existsSync);
}

await main(async () => {
  process.chdir(root);
  const { values, positionals } = parseArgs({ options: { fix: { type: "boolean" } }, allowPositionals: true });
  const named = TOOLS.filter(({ name }) => positionals.includes(name));
  const files = listFiles(positionals.filter((word) => !named.some(({ name }) => name === word)));
  const jobs = (named.length > 0 ? named : TOOLS.filter(({ fix }) => fix || !values.fix))
    .map((tool) => ({ tool, chosen: files.filter((file) => tool.files.test(file)) }))
    .filter(({ chosen }) => chosen.length > 0);
  if (jobs.length === 0) throw new Error(`There is nothing to check for: ${positionals.join(" ")}`);

  const failed = [];
  for (const { tool, chosen } of jobs) {
    announce(`${tool.name}, on ${chosen.length} file(s)`);
    try {
      await ((values.fix && tool.fix) || tool.check)(chosen);
    } catch (error) {
      console.error(error instanceof Error ? error.message : error);
      failed.push(tool.name);
    }
  }
  if (failed.length > 0) throw new Error(`Not clean under ${failed.join(", ")}`);
});
