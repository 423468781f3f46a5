// Converts colour, normalizes and quantizes, a row at a time, while the row is still in the cache.
#pragma once

#include <span>

#include "pixels/plan.h"

namespace tensorlane::pixels {

// Turns the source's values, premultiplied, into the target's colours. Their alpha is ignored unless `is_translucent`.
void convert_row(const Plan& plan, std::span<Pixel> pixels, bool is_translucent);

// Writes such colours to the target's row `y`, from the column `x` on.
void write_row(const Plan& plan, int x, int y, std::span<const Pixel> pixels, bool has_alpha);

// Gives the whole target one colour, whose alpha is not blended.
void fill(const Plan& plan, const Quad& colour);

}  // namespace tensorlane::pixels
