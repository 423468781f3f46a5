// The two ways of reading a source into a target.
#pragma once

#include "pixels/plan.h"

namespace tensorlane::pixels {

// Filters with a triangle that widens as the image shrinks, so that every pixel counts, as Pillow's BILINEAR does.
void resize(const Plan& plan, const Resize& spans);

// Interpolates between the four pixels around each point, at any angle.
void warp(const Plan& plan, const Warp& map);

}  // namespace tensorlane::pixels
