// Writes the file that src/formats/recipe reads: the length of some JSON in four bytes, "TLGR", the JSON, and then the
// constants, each at a multiple of 16 bytes.
import type { Call, Result } from "./call.js";

function aligned(offset: number): number {
  return Math.ceil(offset / 16) * 16;
}

/** A call that is null is left out, and the others keep their numbers. */
export function writeRecipe(calls: readonly (Call | null)[], outputs: ReadonlyMap<string, Result>): Uint8Array {
  const constants: [offset: number, bytes: Uint8Array][] = [];
  let length = 0;
  const place = (bytes: Uint8Array) => {
    const offset = aligned(length);
    constants.push([offset, bytes]);
    length = offset + bytes.length;
    return { offset };
  };
  const json = new TextEncoder().encode(
    JSON.stringify({
      calls: calls.map(
        (call) =>
          call && {
            method: call.method,
            label: call.label,
            operands: call.operands.map(([name, { call, index }]) => [name, call, index]),
            arguments: { ...call.arguments, ...(call.data && place(call.data())) },
          },
      ),
      inputs: calls.flatMap((call, index) => (call?.name ? [[call.name, index]] : [])),
      outputs: [...outputs].map(([name, { call, index, descriptor }]) => [name, call, index, descriptor.dataType]),
    }),
  );
  const start = aligned(8 + json.length);
  const file = new Uint8Array(start + length);
  new DataView(file.buffer).setUint32(0, json.length, true);
  file.set(new TextEncoder().encode("TLGR"), 4);
  file.set(json, 8);
  for (const [offset, bytes] of constants) file.set(bytes, start + offset);
  return file;
}
