#pragma once

#include "formats/onnx/operators/windows.h"

namespace tensorlane::onnx {

// Convolves [batch, channels, ...] by a filter of [out, channels / group, ...], with the attributes that Conv has. The
// operands and the result are as in Builder::conv2d, and a filter's scales may run along its first axis.
Value convolve(Builder& b, const Operator& op, Value x, Value filter, Value bias, const Result& result = {},
               DynamicRange dynamic_range = DynamicRange::kNone);

// Does the same with given windows and groups.
Value apply_filter(Builder& b, Value x, Value filter, Value bias, const Windows& windows, int64_t groups,
                   const Result& result = {}, DynamicRange dynamic_range = DynamicRange::kNone);

// Gives a filter's spatial sizes, once they are checked against the input and the attributes.
Shape kernel_of(const Operator& op, Value x, Value filter);

Value conv_transpose(Builder& b, const Operator& op);

}  // namespace tensorlane::onnx
