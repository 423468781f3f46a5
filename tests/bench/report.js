// Lays the benchmark's results out as text.

import { basename } from "node:path";
import { CONTENDERS } from "./contenders.js";

const ms = (value) => value.toFixed(value < 1 ? 3 : 2);
const kb = (bytes) => `${Math.round(bytes / 1000)} KB`;

/** The title of a pair of columns, the figure in them, and how it is written. */
const PAIRS = [
  ["run, ms", "medianMs", ms],
  ["first result, ms", "firstResultMs", (value) => value.toFixed(0)],
  ["wasm memory, MB", "memoryBytes", (bytes) => (bytes / 1e6).toFixed(1)],
];

function row(title, result, peer) {
  const { speed, speedRange } = result[peer];
  const figure = (runtime, key, write) => (result[runtime][key] ? write(result[runtime][key]) : "-");
  return [
    title,
    speed?.toFixed(2) ?? "-",
    speedRange?.map((value) => value.toFixed(2)).join("-") ?? "",
    ...PAIRS.map(([, key, write]) => `${figure("tensorlane", key, write)} /${figure(peer, key, write).padStart(7)}`),
  ];
}

function align(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((cells) => cells[column].length)));
  const pad = (cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column]));
  return rows.map((cells) => cells.map(pad).join("   "));
}

function against(peer, { threads, models, means }) {
  const tried = models.filter((result) => result[peer]);
  if (tried.length === 0) return [];
  const { title } = CONTENDERS[peer];
  return [
    "",
    ...align([
      [
        `${title}, ${threads === 1 ? "1 thread" : `${threads} threads`}`,
        "speed",
        "by round",
        ...PAIRS.map(([name]) => name),
      ],
      ...tried.map((result) => row(result.name, result, peer)),
      ...(means[peer] ? [row(`geometric mean of the corpus's ${means[peer].count}`, means[peer], peer)] : []),
    ]),
    ...tried
      .filter((result) => result[peer].failure)
      .map((result) => `${result.name}: ${title} ${result[peer].failure}`),
  ];
}

function limits({ threads, models }, peak) {
  const rows = models.map(({ name, tensorlane, native, tenfold }) => {
    const rate = native?.products / tensorlane.medianMs / 1e6;
    const growth = (key) => (tenfold ? (tenfold[key] / tensorlane[key]).toFixed(1) : "-");
    return [
      name,
      rate ? rate.toFixed(1) : "-",
      rate ? `${Math.round((100 * rate) / peak / threads)}%` : "-",
      growth("medianMs"),
      growth("memoryBytes"),
    ];
  });
  if (rows.every((cells) => cells.slice(1).every((cell) => cell === "-"))) return [];
  return ["", ...align([["", "G multiply-adds/s", "of the float32 peak", "time at 10x the batch", "memory"], ...rows])];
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
  const section = (result) => [
    ...peers.flatMap((peer) => against(peer, result)),
    ...limits(result, peak),
    "",
    ...downloadLines(result),
  ];
  return [
    `${cpu}, ${cores} cores, each with a peak of ${peak.toFixed(1)} G multiply-adds/s in 128 bits; on ${backend}; ${rounds} rounds`,
    Object.entries(versions)
      .map((pair) => pair.join(" "))
      .join("; "),
    "Pairs are Tensorlane in Chromium / the peer. Speed is the peer's time over ours: above 1, we are faster.",
    "A run is the median of the rounds' medians, copies of inputs and outputs included.",
    "A first result is one sample on a fresh page, from importing the runtime over loopback, with the model in memory.",
    ...results.flatMap(section),
    ...(overheads ? overheadLines(overheads) : []),
  ].join("\n");
}
