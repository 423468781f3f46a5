import { platform } from "#platform";
import { messageOf, TensorlaneError } from "../../errors.js";
import type { WorkerLink } from "../../platform/types.js";
import { deadline } from "../../util/deadline.js";
import { locate } from "../../wasm/assets.js";
import type { Answer, Question, Service } from "./protocol.js";

const START_SECONDS = 20;

let current: Channel | undefined;

/** The one worker that all of a thread's models with `worker: true` share. It ends with the last of them. */
export class Channel {
  readonly #script: string;
  readonly #cancelDeadline: () => void;
  readonly #link: WorkerLink;
  readonly #pending = new Map<number, (answer: Answer) => void>();
  #numbers = 0;
  #models = 0;
  #hasAnswered = false;
  #failure: Answer["error"];

  private constructor(script: URL) {
    const fail = (error: unknown) => {
      const code = this.#hasAnswered ? "backend-failed" : "backend-unavailable";
      this.#close({ code, message: `The worker failed: ${messageOf(error)}` });
    };
    const receive = (answer: unknown) => {
      this.#hasAnswered = true;
      this.#cancelDeadline();
      this.#pending.get((answer as Answer).id)?.(answer as Answer);
    };
    this.#script = script.href;
    this.#link = platform.startWorker(script, receive, fail);
    this.#cancelDeadline = deadline(START_SECONDS, fail);
  }

  /** A worker that is yet to answer is not waited for if its script has moved since. */
  static get(): Channel {
    if (current && current.#hasAnswered) return current;
    try {
      const script = locate("worker");
      return current && current.#script === script.href ? current : (current = new Channel(script));
    } catch (cause) {
      throw new TensorlaneError("backend-unavailable", `Cannot start a worker: ${messageOf(cause)}`, { cause });
    }
  }

  /** Gives a number for one more model. Call `leave` when that is gone. */
  join(): number {
    this.#models++;
    return ++this.#numbers;
  }

  leave(): void {
    if (--this.#models === 0) this.#close({ code: "disposed", message: "The model has been disposed of" });
  }

  call<Name extends keyof Service>(
    name: Name,
    args: Parameters<Service[Name]>,
    transfer?: ArrayBuffer[],
  ): Promise<Awaited<ReturnType<Service[Name]>>> {
    const id = ++this.#numbers;
    return new Promise((resolve, reject) => {
      const settle = ({ result, error }: Answer) => {
        this.#pending.delete(id);
        this.#link.hold(this.#pending.size > 0);
        if (error) reject(new TensorlaneError(error.code, error.message));
        else resolve(result as Awaited<ReturnType<Service[Name]>>);
      };
      if (this.#failure) {
        settle({ id, error: this.#failure });
        return;
      }
      this.#link.post({ id, name, args } satisfies Question, transfer);
      this.#pending.set(id, settle);
      this.#link.hold(true);
    });
  }

  #close(error: NonNullable<Answer["error"]>): void {
    if (current === this) current = undefined;
    this.#failure ??= error;
    this.#cancelDeadline();
    this.#link.stop();
    for (const [id, settle] of this.#pending) settle({ id, error });
  }
}
