// Reads the small flatbuffers that MediaPipe keeps in a model's custom metadata.
import type { Metadata } from "../../../types.js";
import { badModel } from "../../shared/errors.js";

/** A field is known by its place in the schema. One that is absent reads as zero, or as empty. */
export class Table {
  readonly #view: DataView;
  readonly #start: number;

  /** `pointer` is where the offset of the table is stored. */
  constructor(view: DataView, pointer: number) {
    this.#view = view;
    this.#start = pointer + view.getUint32(pointer, true);
  }

  byte(slot: number): number {
    const place = this.#find(slot);
    return place && this.#view.getUint8(place);
  }

  int(slot: number): number {
    const place = this.#find(slot);
    return place && this.#view.getInt32(place, true);
  }

  float(slot: number): number {
    const place = this.#find(slot);
    return place && this.#view.getFloat32(place, true);
  }

  table(slot: number): Table {
    const place = this.#find(slot);
    if (!place) throw new RangeError("A table is missing");
    return new Table(this.#view, place);
  }

  ints(slot: number): number[] {
    return this.#list(slot, (place) => this.#view.getInt32(place, true));
  }

  floats(slot: number): number[] {
    return this.#list(slot, (place) => this.#view.getFloat32(place, true));
  }

  tables(slot: number): Table[] {
    return this.#list(slot, (place) => new Table(this.#view, place));
  }

  #list<T>(slot: number, read: (place: number) => T): T[] {
    const place = this.#find(slot);
    if (!place) return [];
    const start = place + this.#view.getUint32(place, true);
    const end = start + 4 * this.#view.getUint32(start, true);
    const items: T[] = [];
    for (let item = start + 4; item <= end; item += 4) items.push(read(item));
    return items;
  }

  #find(slot: number): number {
    const vtable = this.#start - this.#view.getInt32(this.#start, true);
    const entry = 4 + 2 * slot;
    const offset = entry < this.#view.getUint16(vtable, true) ? this.#view.getUint16(vtable + entry, true) : 0;
    return offset && this.#start + offset;
  }
}

/**
 * Makes a reader of the custom metadata with this name, which reads each model's once. `read` throws a RangeError for
 * a value that makes no sense, as the view does for an offset that is out of bounds.
 */
export function customReader<T>(name: string, read: (root: Table) => T): (metadata?: Metadata) => T | undefined {
  const known = new WeakMap<Uint8Array, T>();
  return (metadata) => {
    const bytes = metadata?.custom?.[name];
    if (!bytes) return undefined;
    try {
      if (!known.has(bytes))
        known.set(bytes, read(new Table(new DataView(bytes.buffer, bytes.byteOffset, bytes.length), 0)));
      return known.get(bytes);
    } catch (error) {
      throw error instanceof RangeError ? badModel(`The model's ${name} is damaged: ${error.message}`, error) : error;
    }
  };
}
