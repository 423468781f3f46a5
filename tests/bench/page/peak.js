// Measures the most that one core can do with 128-bit multiply-adds: a wasm loop of nothing else.

import { timeCalls } from "./timing.js";

/** Enough to hide an instruction's latency, and few enough for the registers. */
const SUMS = 12;
const TURNS = 1 << 20;

const [GET, SET, TEE] = [0x20, 0x21, 0x22];
const FROM_COUNT = [GET, 0, 0xb2, 0xfd, 0x13]; // f32x4.splat of f32.convert_i32_s
const RELAXED_MADD = [0xfd, 0x85, 0x02];
const ADD = [0xfd, 0xe4, 0x01];

const sized = (bytes) => [(bytes.length & 0x7f) | 0x80, bytes.length >> 7, ...bytes];

/** Local 0 counts down, 1 is the factor, and the others are the sums. Each starts at another value. */
function loopModule() {
  const sums = Array.from({ length: SUMS }, (_, index) => index + 2);
  const start = [...FROM_COUNT, SET, 1, ...sums.flatMap((sum) => [GET, sum - 1, GET, 1, ...ADD, SET, sum])];
  const turn = sums.flatMap((sum) => [GET, 1, GET, 1, GET, sum, ...RELAXED_MADD, SET, sum]);
  const loop = [0x03, 0x40, ...turn, GET, 0, 0x41, 1, 0x6b, TEE, 0, 0x0d, 0, 0x0b];
  const total = [GET, 1, ...sums.flatMap((sum) => [GET, sum, ...ADD]), 0xfd, 0x1f, 0];
  const body = [1, SUMS + 1, 0x7b, ...start, ...loop, ...total, 0x0b];
  const sections = { 1: [1, 0x60, 1, 0x7f, 1, 0x7d], 3: [1, 0], 7: [1, 1, 0x66, 0, 0], 10: [1, ...sized(body)] };
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  return Uint8Array.from([...header, ...Object.entries(sections).flatMap(([id, bytes]) => [id, ...sized(bytes)])]);
}

/** In billions of float32 multiply-adds a second. */
export async function peakProducts() {
  const { f } = (await WebAssembly.instantiate(loopModule())).instance.exports;
  const times = await timeCalls(() => f(TURNS), 1000);
  return (4 * SUMS * TURNS) / Math.min(...times) / 1e6;
}
