// What src/backends/webgpu/planner makes of a segment.

/** A part of one of the arena's buffers. It has room up to the next multiple of 16 bytes. */
export interface Range {
  arena: number;
  offset: number;
  size: number;
}

export interface Weight {
  /** Within a model, equal keys mean equal data. */
  key: string;
  size: number;
  /** The index of a constant in the core, or the words of a table. */
  source: number | number[];
  /** Whether the core has a byte for each element, of which the GPU gets the low half. */
  hasNibbles: boolean;
}

export interface Dispatch {
  /** An index into the plan's shaders. */
  shader: number;
  grid: [x: number, y: number];
  /** A number is an index into the plan's weights. */
  bindings: (Range | number)[];
  /** The words of a uniform buffer, which is bound last if there are any. */
  parameters: number[];
}

export interface Plan {
  /** The sizes of the arena's buffers. There are several only if one would be over the adapter's limit. */
  arenas: number[];
  shaders: string[];
  dispatches: Dispatch[];
  weights: Weight[];
  /** There is no range for a tensor that is empty, or that nothing reads. */
  inputs: (Range | null)[];
  outputs: (Range | null)[];
  /** The message for each way in which bad data fails a run, and how it goes on after the bad number, if it names one. */
  checks: [before: string, after: string | null][];
  /** Three words for each check: whether it has failed, and the low and the high half of the number. */
  status?: Range;
}
