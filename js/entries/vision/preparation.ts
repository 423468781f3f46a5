import { encodingOf } from "./encoding.js";
import { layoutOf } from "./layout.js";
import type { Preparation, SamplingOptions } from "./sampling/sample.js";
import { copyOf } from "./sampling/view.js";
import type { ImageInfo, ImageOptions } from "./types.js";

/** Says how an image becomes this input, or throws if that is not known. It copies the options, which have been checked. */
export function preparationOf(info: ImageInfo, options: ImageOptions & SamplingOptions): Preparation {
  const { fit, region, background, smooth, repeatsEdge } = options;
  const layout = layoutOf(info, options.layout);
  return {
    layout,
    encoding: encodingOf(info, layout, options, smooth === false),
    fit,
    region: region && copyOf(region),
    background: typeof background === "object" ? [...background] : background,
    smooth,
    repeatsEdge,
  };
}
