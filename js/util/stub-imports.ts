/** Fills in a function that does nothing for each import of a wasm file without glue that `imports` lacks. */
export function stubImports(module: WebAssembly.Module, imports: WebAssembly.Imports = {}): WebAssembly.Imports {
  for (const { module: group, name } of WebAssembly.Module.imports(module)) (imports[group] ??= {})[name] ??= () => 0;
  return imports;
}
