// Pools over regions of interest. Their windows follow data, so their kernels are opaque.
#pragma once

#include "formats/onnx/operator.h"

namespace tensorlane::onnx {

Value roi_align(Builder& b, const Operator& op);
Value max_roi_pool(Builder& b, const Operator& op);

}  // namespace tensorlane::onnx
