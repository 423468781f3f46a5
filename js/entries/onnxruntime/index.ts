// The entry point "tensorlane/onnxruntime": the API of onnxruntime-web. Its classes are those of onnxruntime-common, which
// is bundled, and Tensorlane is their backend. Everything that it exports is public API, and must stay compatible.
import * as ort from "./api.js";
import { serveEveryProvider } from "./backend.js";
import { recognizeOtherCopies } from "./tensors.js";

serveEveryProvider();
recognizeOtherCopies();

// Checkers of packages do not follow `export *`, and would take the default for the only export.
export { env, InferenceSession, install, Tensor } from "./api.js";
export * from "./api.js";
export default ort;
