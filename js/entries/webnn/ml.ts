import { messageOf } from "../../errors.js";
import { dictionary, string, wrongValue } from "../../idl/convert.js";
import { INTERNALS } from "../../util/internals-key.js";
import { threads as threadsRule } from "../../util/rules.js";
import { kindOf } from "../../util/values.js";
import { internals } from "../shared/internals.js";
import { MLContext } from "./context.js";
import { KEY, requireKey } from "./errors.js";
import { Timeline } from "./timeline.js";

export interface MLContextOptions {
  /** These two are hints, and change nothing. */
  powerPreference?: "default" | "high-performance" | "low-power" | undefined;
  accelerated?: boolean | undefined;
  /** The number of threads, as for `loadModel`. This option is not in the standard. */
  threads?: "auto" | number | undefined;
}

const PREFERENCES = ["default", "high-performance", "low-power"];

export class ML {
  /** @internal */
  readonly [INTERNALS] = true;

  /** @internal `ml` is the only instance. */
  constructor(key: unknown) {
    requireKey(key);
  }

  async createContext(options?: MLContextOptions): Promise<MLContext> {
    if (kindOf(options) === "GPUDevice")
      throw new DOMException("Tensorlane's WebNN does not use WebGPU", "NotSupportedError");
    const { powerPreference = "default", threads = "auto" } = dictionary(options, "the options");
    if (!PREFERENCES.includes(string(powerPreference, "powerPreference")))
      throw wrongValue("powerPreference", `one of ${PREFERENCES.join(", ")}`, powerPreference);
    const [expected, accepts] = threadsRule;
    if (!accepts(threads)) throw wrongValue("threads", expected, threads);
    const checker = await internals()
      .loadChecker()
      .catch((error: unknown) => {
        throw new DOMException(messageOf(error), "NotSupportedError");
      });
    return new MLContext(KEY, new Timeline(checker, threads as MLContextOptions["threads"]));
  }

  get [Symbol.toStringTag](): string {
    return "ML";
  }
}

/** What `navigator.ml` is in a browser with WebNN. */
export const ml = new ML(KEY);
