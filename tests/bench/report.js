// Lays the benchmark's results out as text.

import { basename } from "node:path";
import { RUNTIMES } from "./compare.js";

const ms = (value) => value.toFixed(value < 1 ? 3 : 2);
const kb = (bytes) => `${Math.round(bytes / 1000)} KB`;

/** The title of a pair of columns, the figure in them, and how it is written. */
const PAIRS = [
  ["run, ms", "medianMs", ms],
  ["first result, ms", "firstResultMs", (value) => value.toFixed(0)],
  ["wasm memory, MB", "memoryBytes", (bytes) => (bytes / 1e6).toFixed(1)],
  ["busy cores", "busyCores", (value) => value.toFixed(1)],
];

function row(title, result) {
  const { speed, speedRange } = result;
  const figure = (runtime, key, write) => (result[runtime][key] === undefined ? "-" : write(result[runtime][key]));
  return [
    title,
    speed?.toFixed(2) ?? "-",
    speedRange?.map((value) => value.toFixed(2)).join("-") ?? "",
    ...PAIRS.map(
      ([, key, write]) => `${figure("tensorlane", key, write)} /${figure("litert", key, write).padStart(6)}`,
    ),
  ];
}

function align(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((cells) => cells[column].length)));
  const pad = (cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column]));
  return rows.map((cells) => cells.map(pad).join("   "));
}

function section({ threads, models, mean, downloads }) {
  const failed = models.filter(({ litert }) => litert.failure);
  const compared = models.filter(({ litert }) => !litert.failure);
  return [
    "",
    ...align([
      [threads === 1 ? "1 thread" : `${threads} threads`, "speed", "by round", ...PAIRS.map(([title]) => title)],
      ...compared.map((result) => row(result.name, result)),
      ...(mean ? [row(`geometric mean of ${compared.length}`, mean)] : []),
      ...failed.map((result) => row(result.name, result)),
    ]),
    "",
    ...failed.map(({ name, litert }) => `${name}: LiteRT.js ${litert.failure}`),
    ...Object.entries(downloads).map(([runtime, { brotliBytes, files }]) => {
      const parts = Object.entries(files).map(([path, bytes]) => `${basename(path)} ${kb(bytes)}`);
      return `${RUNTIMES[runtime]} downloads ${kb(brotliBytes)} of brotli: ${parts.join(", ")}`;
    }),
  ];
}

function overheadLines({ call, cache }) {
  return [
    "",
    `One run() of ${call.model}: ${call.tensorlane.toFixed(1)} / ${call.litert.toFixed(1)} µs, which is ${(call.tensorlane / call.litert).toFixed(2)} of LiteRT.js's`,
    `Loading ${cache.model} by URL: ${ms(cache.coldMs)} ms cold, ${ms(cache.hitMs)} ms cached, ${Math.round(cache.coldMs / cache.hitMs)} times quicker`,
  ];
}

export function formatReport({ cpu, cores, browser, litert, backend, rounds, results, overheads }) {
  return [
    `${cpu}, ${cores} cores; Chromium ${browser}; LiteRT.js ${litert}; on ${backend}; ${rounds} rounds`,
    "Pairs are Tensorlane / LiteRT.js. Speed is LiteRT.js's time over ours: above 1, we are faster.",
    "A run is the median of the rounds' medians, copies of inputs and outputs included.",
    "A first result is one sample on a fresh page, from importing the runtime over loopback, with the model in memory.",
    ...results.flatMap(section),
    ...(overheads ? overheadLines(overheads) : []),
  ].join("\n");
}
