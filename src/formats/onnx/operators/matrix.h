// Matrix products, for the operators that have one within them.
#pragma once

#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

// NumPy's matmul: an operand may be a vector, and the leading axes broadcast. It also takes plain integers.
Value multiply(Builder& b, Value x, Value y, MatMul options = {}, const Result& result = {});

// Lowers a node that has Gemm's inputs and attributes.
Value gemm(Builder& b, const Operator& op);

// einsum.cpp has this.
Value einsum(Builder& b, const Operator& op);

}  // namespace tensorlane::onnx
