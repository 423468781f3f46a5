// The entry point of the worker.
import { platform } from "#platform";
import { messageOf, TensorlaneError } from "../../errors.js";
import type { Tensor } from "../../types.js";
import { nextTask } from "../../util/pacer.js";
import { setLocateFile } from "../../wasm/assets.js";
import { loadCore } from "../../wasm/instance.js";
import { requireModel } from "../../wasm/recognize.js";
import { adoptCore } from "../../wasm/variants.js";
import { Session } from "../session.js";
import { type Answer, buffersOf, type Question, type Service } from "./protocol.js";

const sessions = new Map<number, Session>();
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

function sessionOf(model: number): Session {
  const session = sessions.get(model);
  if (!session) throw new TensorlaneError("disposed", "The model has been disposed of");
  return session;
}

const service: Service = {
  async open(model, { core, urls }, { bytes, name }, options) {
    setLocateFile((name) => urls[name]);
    adoptCore(core);
    const instance = await loadCore();
    if (name !== undefined) requireModel(instance, { bytes, name });
    const session = await Session.open(instance, bytes, { ...options, worker: true });
    sessions.set(model, session);
    return { description: session.description, placement: session.placement };
  },
  fork(model, source) {
    const session = sessionOf(source).fork();
    sessions.set(model, session);
    return session.placement;
  },
  isSound: (model) => sessionOf(model).isSound(),
  async run(model, signature, inputs, ticket = 0) {
    const session = sessionOf(model);
    if (ticket) controllers.set(ticket, new AbortController());
    const signal = controllers.get(ticket)?.signal;
    try {
      await takeTurn(signal);
      signal?.throwIfAborted();
      const outputs = await session.run(signature, inputs, signal);
      return { outputs, placement: session.placement };
    } finally {
      controllers.delete(ticket);
    }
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
    post({ id, result } satisfies Answer, buffersOf((result as { outputs?: Tensor[] } | undefined)?.outputs));
  } catch (error) {
    const code = error instanceof TensorlaneError ? error.code : "backend-failed";
    post({ id, error: { code, message: messageOf(error) } } satisfies Answer);
  }
}

const post = platform.linkToParent((question) => void answer(question as Question));
post({ id: 0 } satisfies Answer);
