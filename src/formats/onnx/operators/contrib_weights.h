// The operators of com.microsoft whose weights alone are quantized, in blocks.
#pragma once

#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

// MatMulNBits, MatMulBnb4 and GatherBlockQuantized.
Value matmul_blocks(Builder& b, const Operator& op);
Value matmul_bnb4(Builder& b, const Operator& op);
Value gather_blocks(Builder& b, const Operator& op);

}  // namespace tensorlane::onnx
