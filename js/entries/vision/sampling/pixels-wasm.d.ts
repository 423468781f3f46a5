/** The pixel kernels' wasm file, as Base64. scripts/lib/glue.js resolves it. */
declare module "#embedded/pixels" {
  const base64: string;
  export default base64;
}
