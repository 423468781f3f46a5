import { printable } from "../../errors.js";
import type { LoadOptions, Reason } from "../../types.js";
import { abortable } from "../../util/abort.js";
import type { CoreModel } from "../../wasm/core-model.js";
import type { StageInfo } from "../../wasm/types.js";
import { Context } from "./context.js";
import { Graph } from "./graph.js";
import type { StagePlan } from "./plan.js";

/** As many as the core keeps for each place where a stage starts. */
const MOST_STAGES = 16;
/** Under "auto", a graph is built for a place's first stage at once, and for any other when it is met this often. */
const SIGHTINGS_BEFORE_BUILD = 3;
/** Under "auto", one of several stages goes to WebNN only with this much arithmetic, which a round trip would outlast. */
const LEAST_WORK = 10_000;

/** How a stage is to be computed. */
export interface Verdict {
  /** Computes it with WebNN. Without this, it is left to wasm. */
  compute?: (model: CoreModel, signal?: AbortSignal) => Promise<void>;
  /** The arithmetic that WebNN then does. */
  webnnWork?: number;
  /** Whether wasm computes anything, and why. */
  needsCpu: boolean;
  reason?: Reason;
  isAlone: boolean;
}

interface Stage {
  id: number;
  info: StageInfo;
  /** Those that it must wait for before it is built. */
  sightings: number;
  /** A refusal or a failure is kept too, so that it is not worked out again. */
  verdict?: Promise<Verdict>;
  graph?: Promise<Graph>;
  /** The runs that are at this stage, and keep it from being dropped. */
  users: number;
}

function refusal(lines: readonly string[]): { reason?: Reason } {
  const message = printable(["WebNN cannot run these operators:", ...lines].join("\n  "));
  return lines.length > 0 ? { reason: { code: "webnn-unsupported", message } } : {};
}

/** Decides what WebNN does of a model's stages, and keeps their graphs. */
export class Accelerator {
  readonly #context: Context;
  /** Whether to use WebNN even where it is unlikely to gain. */
  readonly #insists: boolean;
  readonly #stages = new Map<number, Stage>();
  /** By place, the least recently used first. */
  readonly #places = new Map<string, Set<Stage>>();

  private constructor(context: Context, insists: boolean) {
    this.#context = context;
    this.#insists = insists;
  }

  static async create(options: LoadOptions): Promise<Accelerator> {
    return new Accelerator(await Context.create(options), options.backend === "webnn");
  }

  get loss(): Error | undefined {
    return this.#context.loss;
  }

  /** Hands `use` the verdict on `id`, the next stage of the model's run. It is valid until `use` is done. */
  async withVerdict<T>(
    model: CoreModel,
    id: number,
    signal: AbortSignal | undefined,
    use: (verdict: Verdict) => T | Promise<T>,
  ): Promise<T> {
    const stage = this.#touch(this.#stages.get(id) ?? this.#meet(model, id));
    stage.users++;
    try {
      if (--stage.sightings <= 0)
        return await use(await abortable((stage.verdict ??= this.#build(model, stage)), signal));
      const reason = {
        code: "webnn-deferred",
        message: "These shapes are new. They move to WebNN if they repeat",
      } as const;
      return await use({ needsCpu: true, reason, isAlone: stage.info.isAlone });
    } finally {
      stage.users--;
    }
  }

  destroy(): void {
    for (const stage of this.#stages.values()) this.#drop(stage);
    this.#context.destroy();
  }

  #meet(model: CoreModel, id: number): Stage {
    const info = JSON.parse(model.call("describeStage")) as StageInfo;
    const waits = this.#places.has(info.place) && !this.#insists && !info.isEmpty;
    const stage = { id, info, users: 0, sightings: waits ? SIGHTINGS_BEFORE_BUILD : 1 };
    this.#stages.set(id, stage);
    return stage;
  }

  #touch(stage: Stage): Stage {
    const others = this.#places.get(stage.info.place) ?? new Set();
    others.delete(stage);
    this.#places.set(stage.info.place, others.add(stage));
    for (const other of others) {
      if (others.size <= MOST_STAGES) break;
      if (other.users === 0 && other !== stage) this.#drop(other);
    }
    return stage;
  }

  async #build(model: CoreModel, stage: Stage): Promise<Verdict> {
    const { info } = stage;
    const { accepts, preferredInputLayout } = this.#context.limits;
    const { plan, obstacles, work } = JSON.parse(
      model.call("planStage", accepts, preferredInputLayout === "nchw"),
    ) as StagePlan;
    if (info.interpreted) obstacles.push(`${info.interpreted}: it is control flow, or its shapes depend on data`);
    const verdict = { needsCpu: obstacles.length > 0, isAlone: info.isAlone, ...refusal(obstacles) };
    const isWorthIt = 2 * work >= info.work && (work >= LEAST_WORK || (info.isAlone && !verdict.needsCpu));
    if (!plan) return verdict;
    if (!isWorthIt && !this.#insists) {
      return {
        reason: { code: "webnn-deferred", message: "Some stages are too small to gain from WebNN" },
        ...verdict,
        needsCpu: true,
      };
    }

    const graph = await (stage.graph = Graph.build(this.#context, plan, (index) =>
      model.bytesIn(model.call("planConstant", index)),
    ));
    const compute = async (model: CoreModel, signal?: AbortSignal) => {
      const running = graph.run(model.tensorsIn(model.call("segmentInputs")).map(({ bytes }) => bytes));
      const outputs = await abortable(running, signal);
      model.fill(
        model.call("segmentOutputs"),
        outputs.map((output) => new Uint8Array(output)),
      );
      model.call("runTail");
    };
    return { ...verdict, compute, webnnWork: work };
  }

  #drop(stage: Stage): void {
    this.#stages.delete(stage.id);
    this.#places.get(stage.info.place)?.delete(stage);
    stage.graph?.then(
      (graph) => {
        graph.destroy();
      },
      () => undefined,
    );
  }
}
