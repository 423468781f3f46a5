// The memories of the kernels and of the codecs. An engine may reserve a memory's whole maximum, and on a small device that
// would leave no room for a worker. So each gets a maximum that suits its images.

const PAGE_BYTES = 2 ** 16;
/** The wasm files are linked with these. */
const INITIAL_BYTES = 2 ** 21;
const MOST_BYTES = 2 ** 31;

/** Rounds up, so that one memory serves images of about the same size. */
export function roomFor(bytes: number): number {
  return Math.min(2 ** Math.ceil(Math.log2(bytes)), MOST_BYTES);
}

export function memoryWith(room: number): WebAssembly.Memory {
  return new WebAssembly.Memory({ initial: INITIAL_BYTES / PAGE_BYTES, maximum: room / PAGE_BYTES });
}
