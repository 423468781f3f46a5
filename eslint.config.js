import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const inPages = [
  "tests/support/*-page.js",
  "tests/bench/page/**",
  "web-demo/page/**",
  "tests/package/fixtures/pages/**",
  "tests/package/fixtures/clients/vad.js",
  "tests/package/fixtures/hosts/everything.js",
];
// These run in Node, and hand functions to `page.evaluate`.
const drivingPages = [
  "tests/browser/**",
  "tests/corpus/{browser,webnn,demo}.test.js",
  "tests/bench/{contenders,cpu,main,overheads}.js",
];

export default defineConfig(
  globalIgnores(["build", "dist"]),
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "object-shorthand": "error" },
  },
  { files: ["**/*.{js,cjs}"], ignores: inPages, languageOptions: { globals: globals.nodeBuiltin } },
  { files: [...inPages, ...drivingPages], languageOptions: { globals: globals.browser } },
  {
    files: ["tests/**"],
    ignores: ["tests/support/memory/child.js"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          // The name is also looked for in the programs that tests write for a child process.
          selector: "Identifier[name='maxRSS'], TemplateElement[value.raw=/maxRSS/]",
          message: "On Linux, a child's maxRSS starts at its parent's size. Use inNewProcess.",
        },
      ],
    },
  },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.strict],
  },
  {
    files: ["js/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      // Messages are full of sizes and counts.
      "@typescript-eslint/restrict-template-expressions": [
        "error",
        { allowAny: false, allowBoolean: false, allowNullish: false, allowNumber: true, allowRegExp: false },
      ],
    },
  },
  {
    // In `run<Outputs>`, the caller states what only the model's file knows.
    files: ["js/types.ts", "js/api/model.ts"],
    rules: { "@typescript-eslint/no-unnecessary-type-parameters": "off" },
  },
);
