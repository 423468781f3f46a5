// Derives the ratios and means from the measured figures.

import { SETS } from "./sets.js";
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

/** Geometric means and the `lowest` speed, over the models that both we and `peer` ran. Undefined if there is none. */
export function meanOf(results, peer) {
  const compared = results.filter((result) => result[peer]?.speed);
  if (compared.length === 0) return undefined;
  const mean = (runtime, key) => geometricMean(compared.map((result) => result[runtime][key]));
  const meansOf = (runtime, ...keys) => Object.fromEntries(keys.map((key) => [key, mean(runtime, key)]));
  const figures = ["medianMs", "firstResultMs", "memoryBytes"];
  const slowest = compared.reduce((least, result) => (result[peer].speed < least[peer].speed ? result : least));
  return {
    count: compared.length,
    lowest: { name: slowest.name, speed: slowest[peer].speed },
    tensorlane: meansOf("tensorlane", ...figures),
    [peer]: meansOf(peer, "speed", ...figures),
  };
}

/** What `meanOf` gives for each set that has a result, with the set's `name` and `size`. */
export function meansOfSets(results, peer) {
  return Object.entries(SETS).flatMap(([name, members]) => {
    const mean = meanOf(
      results.filter((result) => members.includes(result.name)),
      peer,
    );
    return mean ? [{ name, size: members.length, ...mean }] : [];
  });
}

/** The results with Node's figures as ours, beside native LiteRT's. */
export const inNode = (results) =>
  results
    .filter(({ node, native }) => node && native)
    .map(({ name, node, native }) => ({ name, ...withSpeeds({ tensorlane: node, native }) }));
