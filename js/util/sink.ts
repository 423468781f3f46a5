/** Takes a file's bytes as they arrive, so that nobody has to hold them all. */
export interface Sink {
  /** Whether the file may have 2 GiB or more. */
  readonly takesLarge?: boolean;
  /** The file starts, or starts again. `total` is the size that its source claims, or 0. */
  start(total: number): void;
  /** Takes the next bytes. The caller waits for the promise before it reuses `chunk` or gives another. */
  write(chunk: Uint8Array): Promise<void>;
}
