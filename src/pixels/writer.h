// Converts colour, normalizes and quantizes, a row at a time, while the row is still in the cache.
#pragma once

#include <span>

#include "pixels/plan.h"

namespace tensorlane::pixels {

// Writes the target's row `y` from the column `x` on. The pixels have the source's values, premultiplied. Their alpha
// is ignored unless `is_translucent`. They are overwritten.
void write_row(const Plan& plan, int x, int y, std::span<Pixel> pixels, bool is_translucent);

// Gives the whole target one colour, whose alpha is not blended.
void fill(const Plan& plan, const Quad& colour);

}  // namespace tensorlane::pixels
