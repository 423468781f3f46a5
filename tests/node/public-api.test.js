// A record of what programs may rely on. To add to it: `npm run jest -- tests/node/public-api --updateSnapshot`.
// A line that would be removed or narrowed is a break.
import { expect, test } from "@jest/globals";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import ts from "typescript";

const pathOf = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const ENTRIES = Object.entries(JSON.parse(readFileSync(pathOf("package.json"))).exports)
  .filter(([subpath, { types }]) => types && !subpath.endsWith("*"))
  .map(([subpath, { types }]) => [`tensorlane${subpath.slice(1)}`, pathOf(types)]);

const program = ts.createProgram(
  ENTRIES.map(([, file]) => file),
  { module: ts.ModuleKind.NodeNext, noLib: true, types: [] },
);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });

const resolve = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const exportsOf = (file) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));

/** The declarations of the symbols, and of all that those mention, wherever they are written. */
function declarationsOf(symbols) {
  const found = new Set();
  function visit(node) {
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (symbol) add(symbol);
    ts.forEachChild(node, visit);
  }
  function add(symbol) {
    for (const declaration of resolve(symbol).declarations ?? []) {
      const statement = ts.isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
      if (found.has(statement) || !statement.parent || !ts.isSourceFile(statement.parent)) continue;
      // Of the API that onnxruntime defines, only the names are on record.
      if (statement.parent.fileName.includes("/onnxruntime-common/")) continue;
      found.add(statement);
      visit(statement);
    }
  }
  symbols.forEach(add);
  return [...found].map((node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())).sort();
}

test.each(ENTRIES)("%s exports what is on record", async (name, file) => {
  const values = Object.keys(await import(name)).sort();
  const types = exportsOf(file)
    .map((symbol) => symbol.name)
    .filter((each) => !values.includes(each))
    .sort();
  expect({ values, types }).toMatchSnapshot();
});

test("the types are those on record", () => {
  expect(declarationsOf(ENTRIES.flatMap(([, file]) => exportsOf(file))).join("\n")).toMatchSnapshot();
});
