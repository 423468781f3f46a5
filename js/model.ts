import { quoted, TensorlaneError } from "./errors.js";
import { checkInputs, copyInput } from "./inputs.js";
import { checkOptions, RUN_RULES } from "./options.js";
import { Queue } from "./queue.js";
import type { Session } from "./session.js";
import type { Inputs, Model, Placement, RunOptions, Signature, Tensor, TensorInfo } from "./types.js";
import { at } from "./values.js";

/** Compilers use this symbol for `await using` where the platform has none. */
const ASYNC_DISPOSE: typeof Symbol.asyncDispose =
  (Symbol as Partial<SymbolConstructor>).asyncDispose ?? (Symbol.for("Symbol.asyncDispose") as never);

/** The public face of a session: it checks each call, and keeps the calls in order. */
export class LoadedModel implements Model {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly signatures: Readonly<Record<string, Signature>>;
  readonly #session: Session;
  readonly #queue = new Queue();
  #disposal: Promise<void> | undefined;

  constructor(session: Session) {
    this.#session = session;
    ({ inputs: this.inputs, outputs: this.outputs } = at(session.signatures, 0));
    this.signatures = Object.fromEntries(
      session.signatures.flatMap(({ name, inputs, outputs }) => (name === null ? [] : [[name, { inputs, outputs }]])),
    );
  }

  get placement(): Placement {
    return this.#session.placement;
  }

  async run<Outputs>(inputs: Inputs, options: RunOptions = {}): Promise<Outputs> {
    const signature = this.#accept("run", options);
    const checked = checkInputs(at(this.#session.signatures, signature).inputs, inputs);
    // A session copies the inputs as it starts.
    const held = this.#queue.isIdle ? checked : checked.map(copyInput);
    const { signal } = options;
    return this.#named(
      signature,
      await this.#queue.add(() => this.#session.run(signature, held, signal), signal),
    ) as Outputs;
  }

  runSync<Outputs>(inputs: Inputs, options: RunOptions = {}): Outputs {
    const signature = this.#accept("runSync", options);
    if (!this.#session.isSynchronous) {
      throw new TensorlaneError(
        "invalid-option",
        `runSync needs a model that was loaded with the backend "wasm" or "reference". Otherwise use run`,
      );
    }
    const checked = checkInputs(at(this.#session.signatures, signature).inputs, inputs);
    this.#queue.flush();
    return this.#named(signature, this.#session.runSync(signature, checked)) as Outputs;
  }

  dispose(): Promise<void> {
    return (this.#disposal ??= this.#queue.add(() => {
      this.#session.dispose();
    }));
  }

  [ASYNC_DISPOSE](): Promise<void> {
    return this.dispose();
  }

  /** Returns the index of the signature to run. */
  #accept(caller: string, options: RunOptions): number {
    if (this.#disposal) throw new TensorlaneError("disposed", `${caller}: the model has been disposed of`);
    checkOptions(caller, options, RUN_RULES);
    const { signature, signal } = options;
    signal?.throwIfAborted();
    const index = signature === undefined ? 0 : this.#session.signatures.findIndex(({ name }) => name === signature);
    if (index >= 0) return index;
    const names = quoted(...Object.keys(this.signatures)) || "no named signatures";
    throw new TensorlaneError(
      "invalid-option",
      `${caller}: there is no signature ${quoted(signature ?? "")}. The model has ${names}`,
    );
  }

  #named(signature: number, tensors: readonly Tensor[]): Record<string, Tensor> {
    const { outputs } = at(this.#session.signatures, signature);
    return Object.fromEntries(outputs.map(({ name }, index) => [name, at(tensors, index)]));
  }
}
