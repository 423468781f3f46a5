// The public types. docs/vision.md is their manual. They name nothing of the DOM, which a Node program may not have.
import type { RunOptions, Tensor, TensorInfo } from "../../types.js";

/** Rows of pixels, each red, green, blue, and perhaps an alpha that is not premultiplied. `ImageData` is one. */
export interface RawImage {
  readonly data: Uint8Array | Uint8ClampedArray;
  readonly width: number;
  readonly height: number;
  /** `"srgb"`, the default, or `"display-p3"`. */
  readonly colorSpace?: string | undefined;
}

/** The instances of a global class, or `never` in a program that does not declare it. */
type Global<Name extends string> = typeof globalThis extends Record<Name, { prototype: infer T }> ? T : never;

/** Bytes and Blobs hold an image file. A string or a URL names a local file, in Node only. */
export type ImageSource =
  | RawImage
  | Uint8Array
  | ArrayBufferLike
  | Blob
  | string
  | URL
  | Global<"HTMLImageElement">
  | Global<"HTMLCanvasElement">
  | Global<"HTMLVideoElement">
  | Global<"OffscreenCanvas">
  | Global<"ImageBitmap">
  | Global<"VideoFrame">;

/** One of a model's inputs, or as much of one as describes the tensor. */
export type ImageInfo = Pick<TensorInfo, "dtype" | "shape"> & Partial<TensorInfo>;

/** A rectangle in the upright image's pixels. `x` and `y` are its top left corner before it is turned. */
export interface Region {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
  /** Turns the rectangle clockwise around its centre, in radians. */
  readonly angle?: number | undefined;
}

export interface ImageOptions {
  /** The numbers that the pixel values 0 and 255 become. */
  range?: readonly [low: number, high: number] | undefined;
  /**
   * With `std`, this makes each pixel value from 0 to 255 `(value - mean) / std`. Give one number, or one for each
   * channel.
   */
  mean?: number | readonly number[] | undefined;
  std?: number | readonly number[] | undefined;
  /**
   * `"stretch"`, the default, fills the tensor. The others keep the proportions: `"letterbox"` centres the image between bars,
   * and `"cover"` cuts off two of its sides.
   */
  fit?: "stretch" | "letterbox" | "cover" | undefined;
  /** The part of the image to use. What it has beyond the image is filled as bars are. */
  region?: Region | undefined;
  /** A grey or a colour, from 0 to 255. By default, white shows through transparent pixels, and bars are black. */
  background?: number | readonly [red: number, green: number, blue: number] | undefined;
  /** Whether the channels come last or first, for a shape that allows both. */
  layout?: "nhwc" | "nchw" | undefined;
}

/** Along each axis, `tensorPixel = imagePixel * scale + offset`, from the top left corner of the upright image. */
export interface ImageTransform {
  scaleX: number;
  scaleY: number;
  offsetX: number;
  offsetY: number;
  /** The angle of a turned region. The image's point is first turned back by it, around the image's top left corner. */
  angle?: number;
}

export interface DecodeOptions extends Pick<RunOptions, "signal"> {
  /** A larger image is shrunk, in proportion, until neither side has more pixels than this. */
  maxSize?: number | undefined;
}

/** Upright RGBA in sRGB, of which an `ImageData` can be made. */
export interface DecodedImage {
  data: Uint8ClampedArray<ArrayBuffer>;
  width: number;
  height: number;
}

/** An image as a model's input, which can be passed to `model.run` as it is. */
export type ImageTensor = Tensor<"float32" | "float16" | "uint8" | "int8" | "uint16" | "int16" | "int32"> & {
  transform: ImageTransform;
};

export interface ClassifyOptions extends ImageOptions, Pick<RunOptions, "signature" | "signal"> {
  /** How many classes to give at most, 5 by default. */
  top?: number | undefined;
  /** Classes that score lower are left out. By default it is the model's own threshold, if it has one. */
  minScore?: number | undefined;
  /** The name of the output that holds the scores, if there are several. */
  output?: string | undefined;
  /** The name of each class, instead of those in the model's metadata. */
  labels?: readonly string[] | undefined;
}

export interface Classification {
  index: number;
  label?: string;
  /**
   * The score is dequantized, and calibrated if the model's metadata says how. It is a probability only if the model
   * makes it one.
   */
  score: number;
}
