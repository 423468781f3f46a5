// Derives the ratios and means from the measured figures.

import { geometricMean } from "./statistics.js";

/** Adds our `speed` relative to LiteRT.js, and its lowest and highest value in any round, which show the noise. */
export function withSpeed(result) {
  const { tensorlane, litert } = result;
  if (litert.failure) return result;
  const speeds = litert.roundsMs.map((ms, round) => ms / tensorlane.roundsMs[round]);
  const speedRange = [Math.min(...speeds), Math.max(...speeds)];
  return { ...result, speed: litert.medianMs / tensorlane.medianMs, speedRange };
}

/** Geometric means over the models that both runtimes ran, or null if there is none. */
export function meanOf(results) {
  const compared = results.filter(({ litert }) => !litert.failure);
  if (compared.length === 0) return null;
  const mean = (pick) => geometricMean(compared.map(pick));
  const meansOf = (runtime) =>
    Object.fromEntries(
      ["medianMs", "firstResultMs", "memoryBytes", "busyCores"].map((key) => [
        key,
        mean((result) => result[runtime][key]),
      ]),
    );
  return { speed: mean((result) => result.speed), tensorlane: meansOf("tensorlane"), litert: meansOf("litert") };
}
