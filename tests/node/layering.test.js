// The lints of the source's layers and of the package's entry points, on made-up sources.
import { describe, expect, test } from "@jest/globals";
import { ENTRIES, withExports } from "../../scripts/lib/entries.js";
import { findViolations } from "../../scripts/lib/layers.js";

const check = (sources) => findViolations(new Map(Object.entries(sources)));
const including = (file, header) => check({ [file]: `#include "${header}"\n`, [`src/${header}`]: "" });

describe("in C++", () => {
  test.each([
    ["src/ops/pad.cpp", "base/error.h"],
    ["src/formats/new/importer.cpp", "formats/importer.h"],
    ["src/formats/table.cpp", "formats/new/importer.h"],
    ["src/backends/new/plan.cpp", "backends/reference/kernels.h"],
    ["src/backends/table.cpp", "backends/new/device.h"],
    ["src/runtime/run.cpp", "backends/device.h"],
    ["src/runtime/run.cpp", "backends/cpu/cpu.h"],
    ["bindings/core.cpp", "formats/new/importer.h"],
  ])("%s may include %s", (file, header) => {
    expect(including(file, header)).toEqual([]);
  });

  test.each([
    ["src/base/error.h", "graph/graph.h"],
    ["src/layers/norm.cpp", "passes/layout.h"],
    ["src/formats/new/importer.cpp", "formats/tflite/importer.h"],
    ["src/formats/importer.h", "formats/new/importer.h"],
    ["src/formats/new/importer.cpp", "backends/reference/kernels.h"],
    ["src/backends/new/plan.cpp", "backends/webnn/plan.h"],
    ["src/backends/new/plan.cpp", "backends/cpu/cpu.h"],
    ["src/backends/reference/kernels.cpp", "backends/cpu/cpu.h"],
    ["src/runtime/run.cpp", "formats/new/importer.h"],
    ["src/runtime/run.cpp", "backends/new/device.h"],
    ["src/runtime/run.cpp", "export/tosa/export.h"],
  ])("%s may not include %s", (file, header) => {
    expect(including(file, header)).toEqual([expect.stringContaining(`${file} uses src/${header}`)]);
  });

  test.each(['#include "../graph/graph.h"', "  #  include <graph/graph.h>"])("%s is followed", (line) => {
    expect(check({ "src/base/error.h": line, "src/graph/graph.h": "" })).toHaveLength(1);
  });

  test("a circle of headers is reported with each of its steps", () => {
    const sources = { "src/graph/a.h": '#include "graph/b.h"', "src/graph/b.h": '#include "a.h"' };
    expect(check(sources)).toEqual([
      "There is a circle: src/graph/a.h -> src/graph/b.h -> src/graph/a.h\n" +
        "  src/graph/a.h uses src/graph/b.h\n  src/graph/b.h uses src/graph/a.h",
    ]);
  });

  test("a file outside every layer is reported", () => {
    expect(check({ "src/misc/a.h": "" })).toEqual([expect.stringContaining("src/misc/a.h is in no layer")]);
  });
});

describe("in TypeScript", () => {
  test.each([
    ['import { a } from "../api/load.js";', "js/api/load.ts"],
    ['import type { A } from "../api/load.js";', "js/api/load.ts"],
    ['export type * from "../api/load.js";', "js/api/load.ts"],
    ['type A = import("../api/load.js").A;', "js/api/load.ts"],
    ['await import("../api/load.js");', "js/api/load.ts"],
    ['import { a } from "#tensorlane";', "js/index.ts"],
    ['import { a } from "#vision";', "js/entries/vision/index.ts"],
  ])("a lower layer may not say %s", (line, used) => {
    expect(check({ "js/util/a.ts": line })).toEqual([expect.stringContaining(`js/util/a.ts uses ${used}`)]);
  });

  test("an import in a comment or a string does not count", () => {
    expect(check({ "js/util/a.ts": `// import "../index.js";\nconst a = 'import "../index.js"';` })).toEqual([]);
  });

  test.each(["browser", "node"])("a circle through #platform is found in the %s's file", (platform) => {
    const sources = {
      "js/platform/a.ts": 'import "#platform";',
      [`js/platform/${platform}.ts`]: 'import type { A } from "./a.js";',
    };
    expect(check(sources)).toEqual([expect.stringContaining("There is a circle")]);
  });

  test("a circle of folders is found where the files make none", () => {
    const sources = { "js/entries/a/x.ts": 'import "../b/y.js";', "js/entries/b/x.ts": 'import "../a/y.js";' };
    expect(check(sources)).toEqual([expect.stringContaining("js/entries/a/ -> js/entries/b/ -> js/entries/a/")]);
  });

  test("a new device and a new entry point need no row", () => {
    const sources = {
      "js/devices/new/device.ts": 'import "../device.js"; import "../../wasm/types.js";',
      "js/devices/index.ts": 'import "./new/device.js";',
      "js/entries/new/index.ts": 'import "#tensorlane"; import "#vision"; import "../shared/errors.js";',
    };
    expect(check(sources)).toEqual([]);
  });

  test.each(["../webnn/context.js", "../../execution/engine.js"])("a device may not import %s", (specifier) => {
    expect(check({ "js/devices/new/device.ts": `import "${specifier}";` })).toHaveLength(1);
  });
});

test("a new entry point gets its conditions in package.json, with types before code", () => {
  const audio = { subpath: "./audio", alias: "#audio", module: "entries/audio/index", suffix: ".audio" };
  const { name, exports } = JSON.parse(withExports('{ "name": "a", "exports": {} }', [...ENTRIES, audio]));
  expect(name).toBe("a");
  expect(Object.entries(exports["./audio"])).toEqual([
    ["node", expect.objectContaining({ default: "./dist/node.audio.js" })],
    ["types", "./dist/types/entries/audio/index.d.ts"],
    ["default", "./dist/browser.audio.js"],
  ]);
});
