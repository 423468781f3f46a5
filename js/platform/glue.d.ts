// Emscripten's output, as scripts/lib/glue.js adapts it.
declare module "#glue/*" {
  const factory: import("./types.js").CoreFactory;
  export default factory;
}
