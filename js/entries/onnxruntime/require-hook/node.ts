import Module from "node:module";

/** Makes `require(name)` give what `supply` returns, in every module, whether or not the package is installed. */
export function redirectRequire(name: string, supply: () => unknown): void {
  const loader = Module.prototype as { require: (this: unknown, id: string) => unknown };
  const original = loader.require;
  loader.require = function (id) {
    return id === name ? supply() : original.call(this, id);
  };
}
