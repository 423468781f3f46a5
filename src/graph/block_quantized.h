// Weights that are stored as small integers, with a scale and a zero point for each block of them.
//
// In a graph such a weight is a float constant, which any backend can ask for its data. One that has a kernel for the
// blocks asks `as_blocks` instead, and the floats are then never computed.
#pragma once

#include <memory>
#include <optional>

#include "graph/graph.h"

namespace tensorlane {

// An integer q means scale * (q - zero_point), rounded to float32.
struct BlockQuantized {
  ConstantTensor values;
  // There is one scale for each block, in row-major order. Only `stored_form_of` gives a form without scales.
  ConstantTensor scales;
  // There is one zero point for each block, or one for all, or none.
  ConstantTensor zero_points;
  // The size of a block along each axis of `values`. The last block of an axis may be cut short.
  Shape block;
  // Whether the file lets a product round its other operand to 8 bits, in the same blocks.
  bool may_round_rows = false;

  // The remaining members say what folding has done to the numbers since. This is the constant's type: float32 or
  // float16.
  DType dtype = DType::kFloat32;
  // Whether the numbers have been rounded to float16.
  bool is_rounded = false;
  // If not 0, `values` was seen as a matrix with this many rows, and transposed.
  int64_t transposed_rows = 0;
};

// Makes a float32 constant of the values' shape. Throws if the parts do not suit each other.
ConstantTensor dequantized(const BlockQuantized& blocks);

// Gives the blocks that a constant was made from, or null.
const BlockQuantized* as_blocks(const ConstantTensor& constant);

// Gives the same, or else the stored float32 or float16 that the constant is, perhaps after a transpose or widening.
// Those are then the `values`, without scales.
std::optional<BlockQuantized> stored_form_of(const ConstantTensor& constant);

// Gives the result of a node that reads only `input` in a stored form, or null if it cannot be described so.
std::shared_ptr<const BlockQuantized> blocks_after(const Op& op, const ConstantTensor& input, const TensorType& output);

// Reads single numbers of a constant, from its packed form if it has one.
class NumberReader {
 public:
  explicit NumberReader(const ConstantTensor& constant);

  double operator[](size_t index) const;
  // This is only for integers of 8 bits or fewer.
  int integer_at(size_t index) const { return (array_.byte_at(index) ^ sign_) - sign_; }
  // This is only for float16 and float32.
  float float_at(size_t index) const;

 private:
  PackedArray array_;
  DType dtype_ = DType::kUint8;
  int sign_ = 0;
  bool is_uniform_ = true;
};

// Reads blocks where they are stored. An index counts through `values`, whatever `transposed_rows` says.
class BlockReader {
 public:
  explicit BlockReader(const BlockQuantized& blocks);

  // The index of an element's scale and zero point.
  size_t block_of(size_t index) const;
  // Writes `count` numbers as the blocks' `dtype`, and returns where they end. Without scales, the
  // indices are those after any transpose.
  std::byte* dequantize(size_t first, size_t count, std::byte* out) const;

  BlockQuantized blocks;
  NumberReader values;
  NumberReader scales;
  NumberReader zero_points;

 private:
  std::byte* write(float number, std::byte* out) const;
  std::byte* copy_floats(size_t first, size_t count, std::byte* out) const;
};

// Gives a kernel that takes only the indices and dequantizes only what they pick. It is null unless `op` gathers from
// blocks, or from a large table of floats that is converted or transposed.
decltype(Opaque::kernel) block_gather_kernel(const Op& op, const Values& inputs);

}  // namespace tensorlane
