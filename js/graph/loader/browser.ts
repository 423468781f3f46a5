// A page gets the builder only if it calls `runtime.build`. scripts/lib/bundle.js tells bundlers to leave this import alone.
import { locate } from "../../assets.js";
import { messageOf, TensorlaneError } from "../../errors.js";
import type * as Recording from "../record.js";

export async function loadRecorder(): Promise<typeof Recording> {
  const { href } = locate("builder");
  try {
    return (await import(href)) as typeof Recording;
  } catch (cause) {
    const advice = "Serve that file as it is in the package, or say where it is with configure({ locateFile })";
    throw new TensorlaneError(
      "backend-unavailable",
      `Cannot load Tensorlane's ${href}: ${messageOf(cause)}. ${advice}`,
      { cause },
    );
  }
}
