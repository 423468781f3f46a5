/** Reads a path or a file URL, once `checkSize` has accepted its size. "#disk" has one in Node, and none in a browser. */
export type DiskReader = (location: string, checkSize: (bytes: number) => void) => Promise<Uint8Array<ArrayBuffer>>;
