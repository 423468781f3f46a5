// Derives the ratios and means from the measured figures.

import { geometricMean } from "./statistics.js";

/** Adds to each peer our `speed` relative to it, and the lowest and highest in any round, which show the noise. */
export function withSpeeds({ tensorlane, ...peers }) {
  const compared = Object.entries(peers).map(([name, peer]) => {
    if (peer.failure) return [name, peer];
    const speeds = peer.roundsMs.map((ms, round) => ms / tensorlane.roundsMs[round]);
    return [
      name,
      { ...peer, speed: peer.medianMs / tensorlane.medianMs, speedRange: [Math.min(...speeds), Math.max(...speeds)] },
    ];
  });
  return { tensorlane, ...Object.fromEntries(compared) };
}

/** Geometric means over the models that both we and `peer` ran, or undefined if there is none. */
export function meanOf(results, peer) {
  const compared = results.filter((result) => result[peer]?.speed);
  if (compared.length === 0) return undefined;
  const mean = (runtime, key) => geometricMean(compared.map((result) => result[runtime][key]));
  const meansOf = (runtime, ...keys) => Object.fromEntries(keys.map((key) => [key, mean(runtime, key)]));
  const figures = ["medianMs", "firstResultMs", "memoryBytes"];
  return {
    count: compared.length,
    tensorlane: meansOf("tensorlane", ...figures),
    [peer]: meansOf(peer, "speed", ...figures),
  };
}
