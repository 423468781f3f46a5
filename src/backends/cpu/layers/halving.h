// Most language models are trained in bfloat16, so in their float32 files the low half of each weight is zero. A
// token's time goes into reading the weights, and a copy of just the high halves gives the same results from half the
// bytes.
#pragma once

#include "backends/cpu/layers/layer.h"
#include "backends/cpu/weight_cache.h"

namespace tensorlane::cpu {

// Gives a layer with stored weights such a copy, if that is exact and there is memory to spare.
void halve_weights(Layer& layer, WeightCache& cache);

}  // namespace tensorlane::cpu
