// Writes the file that src/formats/recipe reads: a FlatBuffer of schema/recipe.fbs, and then the constants' data.
import { Builder } from "flatbuffers";
import { joinBytes } from "../util/values.js";
import type { Call, Result } from "./call.js";
import { paddingAfter } from "./inner.js";

const MAX_MAGNITUDE = 2n ** 64n - 1n;

type Named = readonly [name: string, result: Pick<Result, "call" | "index"> & Partial<Result>];

/** A field is absent, an offset, or a function that adds a scalar. */
type Field = number | false | undefined | (() => void);

/** Each method writes the table or the vector that it is named after, and gives its offset. */
class Writer {
  readonly #builder: Builder;

  constructor(builder = new Builder()) {
    this.#builder = builder;
  }

  recipe(calls: readonly number[], inputs: readonly Named[], outputs: readonly Named[], dataSize: number): Uint8Array {
    const lists = [this.#offsets(calls), this.#operands(inputs, false), this.#operands(outputs, true)];
    this.#builder.finish(this.#table(...lists, this.#long(dataSize)), "TLGR");
    return this.#builder.asUint8Array();
  }

  call(call: Call, { hasTypes = false, dataOffset = -1 } = {}): number {
    return this.#table(
      this.#string(call.method),
      this.#string(call.label),
      this.#operands(call.operands, hasTypes),
      this.#arguments(call.arguments),
      dataOffset >= 0 && this.#long(dataOffset),
    );
  }

  #operands(operands: readonly Named[], hasTypes: boolean): number {
    const tables = operands.map(([name, { call, index, descriptor }]) => {
      const type =
        hasTypes && descriptor ? [this.#string(descriptor.dataType), this.#vector(descriptor.shape, "addInt32")] : [];
      return this.#table(this.#string(name), this.#uint(call), this.#uint(index), ...type);
    });
    return this.#offsets(tables);
  }

  #arguments(members: object): number {
    return this.#table(this.#offsets(Object.entries(members).map(([name, value]) => this.#argument(name, value))));
  }

  #argument(name: string, value: unknown): number {
    const list = Array.isArray(value) && (value as unknown[]);
    const texts = list && list.filter((item) => typeof item === "string");
    const magnitude = typeof value === "bigint" && (value < 0 ? -value : value);
    return this.#table(
      this.#string(name),
      typeof value !== "string" && typeof value !== "object" && this.#double(Number(value)),
      magnitude !== false && this.#long(magnitude < MAX_MAGNITUDE ? magnitude : MAX_MAGNITUDE),
      typeof value === "string" && this.#string(value),
      list &&
        this.#vector(
          list.filter((item) => typeof item === "number"),
          "addFloat64",
        ),
      texts && this.#offsets(texts.map((text) => this.#builder.createString(text))),
      !list && typeof value === "object" && this.#arguments(value as object),
    );
  }

  #table(...fields: Field[]): number {
    const builder = this.#builder;
    builder.startObject(fields.length);
    fields.forEach((field, slot) => {
      if (!field) return;
      if (typeof field === "number") builder.addOffset(field);
      else field();
      builder.slot(slot);
    });
    return builder.endObject();
  }

  /** An empty string is left out. */
  #string(text: string): number {
    return this.#builder.createSharedString(text);
  }

  #offsets(offsets: readonly number[]): number {
    return this.#vector(offsets, "addOffset");
  }

  #vector(items: readonly number[], add: "addOffset" | "addInt32" | "addFloat64"): number {
    const size = add === "addFloat64" ? 8 : 4;
    this.#builder.startVector(size, items.length, size);
    for (const item of [...items].reverse()) this.#builder[add](item);
    return this.#builder.endVector();
  }

  #uint(value: number): Field {
    return this.#builder.addInt32.bind(this.#builder, value);
  }

  #long(value: number | bigint): Field {
    return this.#builder.addInt64.bind(this.#builder, BigInt(value));
  }

  #double(value: number): Field {
    return this.#builder.addFloat64.bind(this.#builder, value);
  }
}

/** Making a builder takes longer than writing a call. */
let callBuilder: Builder | undefined;

/** Gives a recipe of one call, whose operands carry their types, for the core to check. The next call overwrites it. */
export function writeCall(call: Call): Uint8Array {
  (callBuilder ??= new Builder()).clear();
  const writer = new Writer(callBuilder);
  return writer.recipe([writer.call(call, { hasTypes: true })], [], [], 0);
}

/**
 * Gives the file as parts that follow each other. The constants' bytes are among them, and are not copied. A call that is
 * null is left empty. The first `uploadedSize` bytes of the data are in wasm already, and belong after the first part.
 */
export function writeRecipe(
  calls: readonly (Call | null)[],
  outputs: ReadonlyMap<string, Result>,
  uploadedSize: number,
): Uint8Array[] {
  const writer = new Writer();
  const data: Uint8Array[] = [];
  let dataSize = uploadedSize;
  const tables = calls.map((call) => {
    if (!call?.data) return writer.call(call ?? { method: "", label: "", operands: [], arguments: {} });
    const [padding, bytes] = [paddingAfter(dataSize), call.data()];
    if (typeof bytes === "number") return writer.call(call, { dataOffset: bytes });
    const dataOffset = dataSize + padding.length;
    data.push(padding, bytes);
    dataSize = dataOffset + bytes.length;
    return writer.call(call, { dataOffset });
  });
  const inputs = calls.flatMap((call, index): Named[] => (call?.name ? [[call.name, { call: index, index: 0 }]] : []));
  const head = writer.recipe(tables, inputs, [...outputs], dataSize);
  return [joinBytes([head, paddingAfter(head.length)]), ...data];
}
