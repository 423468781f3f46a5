import { type CheckedInput, copyInput } from "../../tensor/inputs.js";
import type { Placement, Tensor } from "../../types.js";
import { abortable } from "../../util/abort.js";
import { at } from "../../util/values.js";
import type { Statistics } from "../../wasm/types.js";
import { type Description, freeze } from "../description.js";
import type { Runner, Scripts } from "../runner.js";
import type { Channel } from "./channel.js";
import { buffersOf, type Placed } from "./protocol.js";

let tickets = 0;

/** Stands for a session in the worker. */
export class RemoteSession implements Runner {
  readonly isSynchronous = false;
  readonly description: Description;
  placement: Placement;
  readonly #channel: Channel;
  readonly #number: number;
  /** Settles once the worker is done with the aborted runs, and has taken them back. */
  #aftermath: Promise<unknown> | undefined;

  /** Takes over a number that the channel has given. */
  constructor(channel: Channel, number: number, { description, placement }: Pick<Runner, "description" | "placement">) {
    this.#channel = channel;
    this.#number = number;
    this.description = freeze(description);
    this.placement = placement;
  }

  readonly scripts: Scripts = {
    load: (url) => this.#channel.call("loadScript", [this.#number, url]),
    call: (call, others, transfer, signal) => {
      const sessions = others.filter((other) => other instanceof RemoteSession);
      const numbers = sessions.map((other) => other.#number);
      const ask = (ticket: number) =>
        this.#channel.call("callScript", [this.#number, ticket, call, numbers], transfer as ArrayBuffer[]);
      return this.#follow(ask, [this, ...sessions], signal);
    },
  };

  run(signature: number, inputs: readonly CheckedInput[], signal?: AbortSignal): Promise<Tensor[]> {
    const copies = inputs.map(copyInput);
    const ask = (ticket: number) =>
      this.#channel.call("run", [this.#number, ticket, signature, copies], buffersOf(copies));
    return this.#follow(ask, [this], signal);
  }

  isSound(): Promise<boolean> {
    return this.#channel.call("isSound", [this.#number]).catch(() => false);
  }

  async reset(): Promise<void> {
    await this.#aftermath;
    await this.#channel.call("reset", [this.#number]);
  }

  async fork(): Promise<RemoteSession> {
    const number = this.#channel.join();
    try {
      const placement = await this.#channel.call("fork", [number, this.#number]);
      return new RemoteSession(this.#channel, number, { description: this.description, placement });
    } catch (error) {
      this.#channel.leave();
      throw error;
    }
  }

  statistics(): Promise<Statistics> {
    return this.#channel.call("statistics", [this.#number]);
  }

  /** If the worker has died, there is nothing left to free. */
  async dispose(): Promise<void> {
    await this.#aftermath;
    await Promise.allSettled([this.#channel.call("dispose", [this.#number])]);
    this.#channel.leave();
  }

  /** Starts a run once the worker has taken back the aborted ones, and takes this one back if it is aborted. */
  async #follow<T>(
    ask: (ticket: number) => Promise<Placed<T>>,
    taking: RemoteSession[],
    signal?: AbortSignal,
  ): Promise<T> {
    const earlier = this.#aftermath;
    if (earlier) await abortable(earlier, signal);
    const ticket = signal ? ++tickets : 0;
    const running = ask(ticket);
    try {
      const { value, placements } = await abortable(running, signal);
      taking.forEach((session, index) => (session.placement = at(placements, index)));
      return value;
    } catch (error) {
      const undo = () => (this.description.hasState ? this.#channel.call("undo", [this.#number]) : undefined);
      const stopping = signal?.aborted ? this.#channel.call("abort", [this.#number, ticket]) : undefined;
      this.#aftermath = Promise.allSettled([this.#aftermath, stopping, running.then(undo)]).then(() => undefined);
      throw error;
    }
  }
}
