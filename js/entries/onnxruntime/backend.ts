import { type Backend, InferenceSession, registerBackend } from "onnxruntime-common";
import { loadModel } from "#tensorlane";
import { checkOverrides, loadOptionsOf, providersOf } from "./options.js";
import { SessionHandler } from "./session.js";

const backend: Backend = {
  init: () => Promise.resolve(),

  async createInferenceSessionHandler(source, options = {}) {
    const overrides = checkOverrides(options);
    const model = await loadModel(source, loadOptionsOf(options));
    try {
      return new SessionHandler(model, overrides);
    } catch (error) {
      await model.dispose();
      throw error;
    }
  },
};

/** Makes Tensorlane the default backend, and that of each execution provider which a program goes on to name. */
export function serveEveryProvider(): void {
  registerBackend("cpu", backend, 0);
  const create = InferenceSession.create.bind(InferenceSession) as (...args: unknown[]) => Promise<InferenceSession>;
  InferenceSession.create = async (...args: unknown[]) => {
    // The options are in a different place in each overload. A negative priority yields to a backend of the program's own.
    for (const options of args.slice(1)) {
      for (const { name } of providersOf(Object(options) as object)) registerBackend(name, backend, -1);
    }
    return create(...args);
  };
}

/** The function of onnxruntime-node by which programs choose an execution provider. */
export function listSupportedBackends(): { name: string; bundled: boolean }[] {
  return [{ name: "cpu", bundled: true }];
}
