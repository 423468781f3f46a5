import { encodingOf } from "./encoding.js";
import { layoutOf } from "./layout.js";
import type { Preparation, SamplingOptions } from "./sampling/sample.js";
import type { ImageInfo, ImageOptions } from "./types.js";

/** Says how an image becomes this input, or throws if that is not known. It copies the options, which have been checked. */
export function preparationOf(info: ImageInfo, options: ImageOptions & SamplingOptions): Preparation {
  const { fit, region, background, smooth, repeatsEdge } = options;
  const layout = layoutOf(info, options.layout);
  return {
    layout,
    encoding: encodingOf(info, layout, options),
    fit,
    // A DOMRect has getters, which a spread would miss.
    region: region && { x: region.x, y: region.y, width: region.width, height: region.height, angle: region.angle },
    background: typeof background === "object" ? [...background] : background,
    smooth,
    repeatsEdge,
  };
}
