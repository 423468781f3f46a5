// A device is an accelerator that computes segments of a stage. The core plans them: see src/backends/device.h.
import type { Capabilities, LoadOptions } from "../types.js";

/** Each device has a member of `Capabilities`, and its name is a value of the option `backend`. */
export type DeviceName = Exclude<keyof Capabilities, "wasm">;

/** A segment that a device has compiled. Its runs may overlap. */
export interface Program {
  /** Reads the inputs before it returns, and gives the outputs. */
  run(inputs: readonly Uint8Array[]): Promise<ArrayBuffer[]>;
  destroy(): void;
}

/** One model's connection to a device. Whatever goes wrong in it is a `TensorlaneError` with the code "backend-failed". */
export interface Device {
  /** Why it can do no more, if it has been lost. */
  readonly loss: Error | undefined;
  /** Answers the core's question: see `DeviceHost` there. */
  answer(question: string): number | string;
  /** `constant` gives the data that the commands refer to by index, in a view that is stale after its next call. */
  compile(commands: unknown, constant: (index: number) => Uint8Array): Promise<Program>;
  destroy(): void;
}

export interface DeviceKind<Name extends DeviceName = DeviceName> {
  readonly name: Name;
  /** What messages call it. */
  readonly title: string;
  /** Says why the platform has no such device, if that is plain without starting one. */
  absence(options: LoadOptions): string | undefined;
  /** It rejects with the code "backend-unavailable". */
  open(options: LoadOptions): Promise<Device>;
  /** It never rejects. */
  probe(options: LoadOptions): Promise<Capabilities[Name]>;
}
