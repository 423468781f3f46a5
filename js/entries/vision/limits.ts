// The limits on an image, which are checked before any memory is allocated for it.
import { TensorlaneError } from "#tensorlane";
import { badInput } from "../shared/errors.js";

export const MAX_PIXELS = 64_000_000;
const MAX_SIDE = 32_767;

export interface Size {
  readonly width: number;
  readonly height: number;
}

export function checkSize(subject: string, { width, height }: Size): void {
  const found = `${subject} has ${width} x ${height} pixels`;
  if (width < 1 || height < 1) throw badInput(`${found}, so it is empty`);
  if (width * height > MAX_PIXELS || Math.max(width, height) > MAX_SIDE) {
    const limits = `${MAX_PIXELS / 1e6} million in all, and ${MAX_SIDE} on a side`;
    throw new TensorlaneError("limit-exceeded", `${found}. The limits are ${limits}`);
  }
}
