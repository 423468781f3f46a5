// Lays the benchmark's results out as text.

import { basename } from "node:path";
import { CONTENDERS } from "./contenders.js";
import { align, percent, threadsTitle } from "./table.js";

const ms = (value) => (value < 1 ? value.toPrecision(3) : value.toFixed(2));
const kb = (bytes) => `${Math.round(bytes / 1000)} KB`;

/** The title of a pair of columns, the figure in them, and how it is written. */
const PAIRS = [
  ["run, ms", "medianMs", ms],
  ["first result, ms", "firstResultMs", (value) => value.toFixed(0)],
  ["wasm memory, MB", "memoryBytes", (bytes) => (bytes / 1e6).toFixed(1)],
];

function row(title, result, peer, pairs) {
  const { speed, speedRange } = result[peer];
  const figure = (runtime, key, write) => (result[runtime][key] ? write(result[runtime][key]) : "-");
  return [
    title,
    speed?.toFixed(2) ?? "-",
    speedRange?.map((value) => value.toFixed(2)).join("-") ?? "",
    ...pairs.map(([, key, write]) => `${figure("tensorlane", key, write)} /${figure(peer, key, write).padStart(8)}`),
  ];
}

const setTitle = ({ name, count, size }) => `${name} (${count === size ? count : `${count} of ${size}`})`;

function against(peer, heading, models, means) {
  const tried = models.filter((result) => result[peer]);
  if (tried.length === 0) return [];
  const pairs = PAIRS.filter(([, key]) => tried.some((result) => result[peer][key]));
  return [
    "",
    ...align([
      [heading, "speed", "by round", ...pairs.map(([name]) => name)],
      ...tried.map((result) => row(result.name, result, peer, pairs)),
      ...means.map((mean) => row(`geometric mean of ${setTitle(mean)}`, mean, peer, pairs)),
    ]),
    ...means.map(({ name, lowest }) => `The lowest speed of ${name} is ${lowest.speed.toFixed(2)}, of ${lowest.name}.`),
    ...tried
      .filter((result) => result[peer].failure)
      .map((result) => `${result.name}: ${CONTENDERS[peer].title} ${result[peer].failure}`),
  ];
}

/** A column that no model has a figure for is left out. */
function limits({ threads, models }, peak) {
  const growth = (key) => (result) =>
    result.tenfold ? (result.tenfold[key] / result.tensorlane[key]).toFixed(1) : "-";
  const ofPeak = (rate) => percent(rate / peak / threads);
  const columns = [
    [`Where our time goes, ${threadsTitle(threads)}`, ({ name }) => name],
    ["plain", ({ tensorlane }) => percent(tensorlane.plainShare, 1)],
    ["dense", ({ tensorlane }) => percent(tensorlane.denseShare)],
    ["dense, of the peak", ({ tensorlane }) => ofPeak(tensorlane.denseRate)],
    ["run, of the peak", ({ tensorlane, native }) => ofPeak((native?.products || NaN) / tensorlane.medianMs / 1e6)],
    ["time at 10x the batch", growth("medianMs")],
    ["memory at 10x", growth("memoryBytes")],
  ].filter(([, write]) => models.some((result) => write(result) !== "-"));
  if (columns.length < 2) return [];
  const rows = models.map((result) => columns.map(([, write]) => write(result)));
  return ["", ...align([columns.map(([title]) => title), ...rows])];
}

function downloadLines({ downloads }) {
  return Object.entries(downloads).map(([runtime, { brotliBytes, files }]) => {
    const parts = Object.entries(files).map(([path, bytes]) => `${basename(path)} ${kb(bytes)}`);
    return `${CONTENDERS[runtime].title} downloads ${kb(brotliBytes)} of brotli: ${parts.join(", ")}`;
  });
}

function overheadLines({ call, cache }) {
  return [
    "",
    `One run() of ${call.model}: ${call.tensorlane.toFixed(1)} / ${call.litert.toFixed(1)} µs, which is ${(call.tensorlane / call.litert).toFixed(2)} of LiteRT.js's`,
    `Loading ${cache.model} by URL: ${ms(cache.coldMs)} ms cold, ${ms(cache.hitMs)} ms cached, ${Math.round(cache.coldMs / cache.hitMs)} times quicker`,
  ];
}

export function formatReport({ cpu, cores, peak, versions, backend, peers, rounds, results, overheads }) {
  function section(result) {
    const { models, means, nodeBesideNative: node } = result;
    const threads = threadsTitle(result.threads);
    return [
      ...peers.flatMap((peer) => against(peer, `${CONTENDERS[peer].title}, ${threads}`, models, means[peer])),
      ...against("native", `Ours in Node ${versions.Node} / native LiteRT, ${threads}`, node.models, node.means),
      ...limits(result, peak),
      "",
      ...downloadLines(result),
    ];
  }
  return [
    `${cpu}, ${cores} cores, each with a peak of ${peak.toFixed(1)} G multiply-adds/s in 128 bits; on ${backend}; ${rounds} rounds`,
    Object.entries(versions)
      .map((pair) => pair.join(" "))
      .join("; "),
    "Pairs are Tensorlane in Chromium / the peer. Speed is the peer's time over ours: above 1, we are faster.",
    "A run is the median of the rounds' medians, copies of inputs and outputs included.",
    "A first result is one sample on a fresh page, from importing the runtime over loopback, with the model in memory.",
    '"Plain" is the share of our time in reference kernels and plain loops, and "dense" that in float32 products and convolutions.',
    ...results.flatMap(section),
    ...(overheads ? overheadLines(overheads) : []),
  ].join("\n");
}
