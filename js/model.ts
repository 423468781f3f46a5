import type { Statistics } from "./core/types.js";
import { publicFace } from "./description.js";
import { quoted, TensorlaneError } from "./errors.js";
import { checkInputs, copyInput } from "./inputs.js";
import { checkOptions, RUN_RULES } from "./options.js";
import { dequantize } from "./quantization.js";
import { Queue } from "./queue.js";
import type { Session } from "./session.js";
import type { Inputs, Metadata, Model, Placement, RunOptions, Signature, Tensor, TensorInfo } from "./types.js";
import { at } from "./values.js";

/** Compilers use this symbol for `await using` where the platform has none. */
const ASYNC_DISPOSE: typeof Symbol.asyncDispose =
  (Symbol as Partial<SymbolConstructor>).asyncDispose ?? (Symbol.for("Symbol.asyncDispose") as never);

const STATISTICS = Symbol.for("tensorlane.statistics");

/** The public face of a session: it checks each call, and keeps the calls in order. */
export class LoadedModel implements Model {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly signatures: Readonly<Record<string, Signature>>;
  readonly metadata: Metadata | undefined;
  readonly #session: Session;
  readonly #queue = new Queue();
  #disposal: Promise<void> | undefined;

  constructor(session: Session) {
    this.#session = session;
    ({ inputs: this.inputs, outputs: this.outputs, signatures: this.signatures } = publicFace(session.description));
    this.metadata = session.description.metadata;
  }

  get placement(): Placement {
    return this.#session.placement;
  }

  async run<Outputs>(inputs: Inputs, options: RunOptions = {}): Promise<Outputs> {
    const signature = this.#accept("run", options);
    const checked = checkInputs(at(this.#session.description.signatures, signature).inputs, inputs);
    // A session copies the inputs as it starts.
    const held = this.#queue.isIdle ? checked : checked.map(copyInput);
    const { signal, dequantize } = options;
    const tensors = await this.#queue.add(() => this.#session.run(signature, held, signal), signal);
    return this.#named(signature, tensors, dequantize) as Outputs;
  }

  runSync<Outputs>(inputs: Inputs, options: RunOptions = {}): Outputs {
    const signature = this.#accept("runSync", options);
    if (!this.#session.isSynchronous) {
      throw new TensorlaneError(
        "invalid-option",
        `runSync needs a model that was loaded with the backend "wasm" or "reference". Otherwise use run`,
      );
    }
    const checked = checkInputs(at(this.#session.description.signatures, signature).inputs, inputs);
    this.#queue.flush();
    return this.#named(signature, this.#session.runSync(signature, checked), options.dequantize) as Outputs;
  }

  async fork(): Promise<Model> {
    this.#requireOpen("fork");
    return Promise.resolve(new LoadedModel(this.#session.fork()));
  }

  async reset(): Promise<void> {
    this.#requireOpen("reset");
    await this.#queue.add(() => {
      this.#session.reset();
    });
  }

  /** For the project's own tests. It is not part of the API. */
  [STATISTICS](): Statistics {
    return this.#session.statistics();
  }

  dispose(): Promise<void> {
    return (this.#disposal ??= this.#queue.add(() => {
      this.#session.dispose();
    }));
  }

  [ASYNC_DISPOSE](): Promise<void> {
    return this.dispose();
  }

  #requireOpen(caller: string): void {
    if (this.#disposal) throw new TensorlaneError("disposed", `${caller}: the model has been disposed of`);
  }

  /** Returns the index of the signature to run. */
  #accept(caller: string, options: RunOptions): number {
    this.#requireOpen(caller);
    checkOptions(caller, options, RUN_RULES);
    const { signature, signal } = options;
    signal?.throwIfAborted();
    const index =
      signature === undefined ? 0 : this.#session.description.signatures.findIndex(({ name }) => name === signature);
    if (index >= 0) return index;
    const names = quoted(...Object.keys(this.signatures)) || "no named signatures";
    throw new TensorlaneError(
      "invalid-option",
      `${caller}: there is no signature ${quoted(signature ?? "")}. The model has ${names}`,
    );
  }

  #named(signature: number, tensors: readonly Tensor[], asReals = false): Record<string, Tensor> {
    const { outputs } = at(this.#session.description.signatures, signature);
    return Object.fromEntries(
      outputs.map((info, index): [string, Tensor] => {
        const tensor = at(tensors, index);
        if (!asReals || !info.quantization) return [info.name, tensor];
        const { data, shape } = tensor as Tensor<"int8">;
        return [info.name, { dtype: "float32", data: dequantize(data, { ...info, shape }), shape }];
      }),
    );
  }
}
