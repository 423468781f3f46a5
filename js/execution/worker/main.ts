// The entry point of the worker.
import { platform } from "#platform";
import { messageOf, TensorlaneError } from "../../errors.js";
import type { CheckedInput } from "../../tensor/inputs.js";
import { SCRIPT } from "../../util/internals-key.js";
import { nextTask } from "../../util/pacer.js";
import { at } from "../../util/values.js";
import { setLocateFile } from "../../wasm/assets.js";
import { loadCore } from "../../wasm/instance.js";
import { adoptCore } from "../../wasm/variants.js";
import { Loader } from "../loader.js";
import type { Session } from "../session.js";
import {
  type Answer,
  buffersOf,
  type Outcome,
  type Placed,
  type Question,
  type Script,
  type Service,
} from "./protocol.js";

const loaders = new Map<number, Loader>();
const sessions = new Map<number, Session>();
/** By URL. */
const scripts = new Map<string, Script>();
/** Of the runs that have a signal, by ticket. */
const controllers = new Map<number, AbortController>();

/** Settles when the latest run is due to start. */
let turn = Promise.resolve();

/**
 * A message that aborts a run arrives after the run's own, and may lie unread while earlier runs compute. So a run
 * with a signal waits one task for those to end, and one more for what has arrived meanwhile.
 */
function takeTurn(signal: AbortSignal | undefined): Promise<void> {
  if (signal) turn = turn.then(nextTask).then(nextTask);
  return turn;
}

function find<T>(entries: ReadonlyMap<number, T>, model: number): T {
  const found = entries.get(model);
  if (!found) throw new TensorlaneError("disposed", "The model has been disposed of");
  return found;
}

const sessionOf = (model: number) => find(sessions, model);

async function inTurn<T>(
  taking: readonly Session[],
  ticket: number,
  work: (signal: AbortSignal | undefined) => Promise<Outcome<T>>,
): Promise<Placed<T>> {
  if (ticket) controllers.set(ticket, new AbortController());
  const signal = controllers.get(ticket)?.signal;
  try {
    await takeTurn(signal);
    return { ...(await work(signal)), placements: taking.map(({ placement }) => placement) };
  } finally {
    controllers.delete(ticket);
  }
}

const service: Service = {
  async prepare(model, { core, urls }) {
    setLocateFile((name) => urls[name]);
    adoptCore(core);
    loaders.set(model, new Loader(await loadCore()));
  },
  write(model, offset, chunk, expectedSize) {
    find(loaders, model).write(offset, chunk, expectedSize);
    return chunk.buffer;
  },
  finishModel: (model, file) => find(loaders, model).finishModel(file),
  finishExternal(model, size) {
    find(loaders, model).finishExternal(size);
  },
  discard(model) {
    loaders.get(model)?.discard();
    loaders.delete(model);
  },
  async open(model, options) {
    const session = await find(loaders, model).open({ ...options, worker: true });
    loaders.delete(model);
    sessions.set(model, session);
    return { description: session.description, placement: session.placement };
  },
  fork(model, source) {
    const session = sessionOf(source).fork();
    sessions.set(model, session);
    return session.placement;
  },
  isSound: (model) => sessionOf(model).isSound(),
  run: (model, ticket, signature, inputs) =>
    inTurn([sessionOf(model)], ticket, async (signal) => {
      signal?.throwIfAborted();
      const value = await sessionOf(model).run(signature, inputs, signal);
      return { value, transfer: buffersOf(value) };
    }),
  async loadScript(_model, url) {
    await import(url);
    scripts.set(url, (globalThis as unknown as Record<typeof SCRIPT, Script>)[SCRIPT]);
  },
  callScript(model, ticket, { url, signature: first, request }, others) {
    const taking = [model, ...others].map(sessionOf);
    return inTurn(taking, ticket, (signal) => {
      const models = taking.map((session, index) => {
        const signature = index === 0 ? first : 0;
        const { signatures, metadata } = session.description;
        return {
          ...at(signatures, signature),
          metadata,
          run: (inputs: CheckedInput[]) => session.run(signature, inputs, signal),
        };
      });
      return (scripts.get(url) as Script)(request, models, signal);
    });
  },
  abort(_model, ticket) {
    controllers.get(ticket)?.abort();
  },
  undo(model) {
    sessionOf(model).undo();
  },
  reset(model) {
    sessionOf(model).reset();
  },
  statistics: (model) => sessionOf(model).statistics(),
  dispose(model) {
    sessionOf(model).dispose();
    sessions.delete(model);
  },
};

async function answer({ id, name, args }: Question): Promise<void> {
  try {
    const result = await (service[name] as (...rest: unknown[]) => unknown)(...args);
    const { transfer } = Object(result) as Partial<Outcome>;
    post({ id, result } satisfies Answer, name === "write" ? [result as ArrayBuffer] : transfer);
  } catch (error) {
    // A script has its own copy of the class.
    const { name: kind, code: given } = Object(error) as Partial<TensorlaneError>;
    const code = (kind === "TensorlaneError" && given) || "backend-failed";
    post({ id, error: { code, message: messageOf(error) } } satisfies Answer);
  }
}

const post = platform.linkToParent((question) => void answer(question as Question));
post({ id: 0 } satisfies Answer);
