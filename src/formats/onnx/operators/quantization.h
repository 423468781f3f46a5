// The steps that quantized operators are made of. A tensor of the file holds plain integers, and its scale and zero
// point are operands.
#pragma once

#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

// A scale and a zero point, which may be omitted.
struct Scaling {
  Value scale;
  Value zero_point;
};

// Reads the two from the input `first` and the one after it.
Scaling scaling_at(const Operator& op, size_t first);

// In both, a list of parameters runs along `axis`. Others broadcast, unless `block` indices of that axis share each.
Value dequantize(Builder& b, Value x, const Scaling& scaling, int64_t axis = 0, int64_t block = 0);
Value quantize(Builder& b, Value x, const Scaling& scaling, DType stored, int64_t axis = 0, int64_t block = 0);

// Dequantizes the input `first` by the two after it.
Value dequantized_input(Builder& b, const Operator& op, size_t first, int64_t axis = 0);

// Quantizes a result by the input `first` and the one after it. Without a zero point, it gets the type of input `like`.
Value quantized_result(Builder& b, const Operator& op, Value y, size_t first, size_t like = 0);

// Gives the numbers that an int32 bias stands for, when it is added to products of operands with these scales.
Value dequantized_bias(Builder& b, Value bias, Value x_scale, Value weights_scale);

struct Quantized {
  Value values;
  Scaling scaling;
};

// Multiplies two matrices of bytes, and gives the real product. `y` may have parameters for each column.
Value multiply_quantized(Builder& b, const Quantized& x, const Quantized& y);
// Does the same with a float32 `x`, which it first quantizes as DynamicQuantizeLinear does.
Value multiply_dynamically(Builder& b, Value x, const Quantized& y);

// Lowerings that com.microsoft has too.
Value quantize_linear(Builder& b, const Operator& op);
Value dequantize_linear(Builder& b, const Operator& op);
Value quantized_convolution(Builder& b, const Operator& op);

}  // namespace tensorlane::onnx
