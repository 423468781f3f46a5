// Emscripten's output, which scripts/build.js puts into dist/wasm.
declare module "*.glue.js" {
  const factory: import("../core/types.js").CoreFactory;
  export default factory;
}
