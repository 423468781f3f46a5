// Damages files at random, for the readers that are written in TypeScript and so are beyond libFuzzer's reach.

const EDGES = [0, 1, 0x7f, 0x80, 0xff, 0xffff, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff];

/** Gives a copy of `bytes` with one to three changes from `first` on. A change may put in one of the `tokens`. */
export function mutated(random, bytes, { first = 0, tokens = [] } = {}) {
  let file = Buffer.from(bytes);
  const place = () => random.int(Math.min(first, file.length), file.length);
  const splice = (at, removed, added) => Buffer.concat([file.subarray(0, at), added, file.subarray(at + removed)]);
  for (let count = random.pick(1, 1, 2, 3); count > 0; count--) {
    const [at, other, length] = [place(), place(), random.int(1, 24)];
    const token = Buffer.from(random.pick("", ...tokens), "latin1");
    const edge = Buffer.from(Uint32Array.of(random.pick(...EDGES)).buffer).subarray(0, random.pick(1, 2, 4));
    file = random.pick(
      () => splice(at, 1, Buffer.of(file[at] ^ (1 << random.int(0, 7)))),
      () => splice(at, 1, Buffer.of(file[at] + random.pick(-1, 1))),
      () => splice(at, edge.length, edge),
      () => splice(at, random.pick(0, 1, token.length), token),
      () => splice(at, random.pick(0, length), file.subarray(other, other + length)),
      () => splice(at, random.pick(1, length, file.length), Buffer.alloc(0)),
    )();
  }
  return file;
}
