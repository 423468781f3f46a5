#pragma once

#include "formats/onnx/operator.h"

namespace tensorlane::onnx {

// Convolves [batch, channels, ...] by a filter of [out, channels / group, ...], with the attributes that Conv has. The
// operands and the result are as in Builder::conv2d, and a filter's scales may run along its first axis.
Value convolve(Builder& b, const Operator& op, Value x, Value filter, Value bias, const Result& result = {},
               DynamicRange dynamic_range = DynamicRange::kNone);

}  // namespace tensorlane::onnx
