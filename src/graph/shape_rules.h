// The shape of each node's result. A rule throws, showing the shapes, if its operands do not go together.
#pragma once

#include <span>

#include "graph/ops.h"

namespace tensorlane {

Shape broadcast_shape(const Shape& a, const Shape& b);
Shape concat_shape(std::span<const Shape> parts, size_t axis);
Shape conv2d_shape(const Shape& input, const Shape& filter, const Conv2d& conv);
Shape conv_transpose2d_shape(const Shape& input, const Shape& filter, const Window& window, int64_t height,
                             int64_t width);
Shape pool2d_shape(const Shape& input, const Window& window);
Shape gather_shape(const Shape& input, const Shape& indices, const Gather& gather);
Shape slice_shape(const Shape& input, const Slice& slice, const Shape& counts);
Shape pad_shape(const Shape& input, const Pad& pad);
Shape reduce_shape(const Shape& input, const Ints& axes, bool keep_axes);
Shape matmul_shape(const Shape& a, const Shape& b, bool transpose_b);
Shape transpose_shape(const Shape& input, const Ints& permutation);
// One size of `target` may be -1, for whatever is left.
Shape reshape_shape(const Shape& input, const Shape& target);
// The shape that the scale and the bias of a layer normalization must have.
Shape layer_norm_parameter_shape(const Shape& input, const Ints& axes);

// The index from 0 to size - 1 that `index` means. Throws `bad_input` if there is none.
int64_t resolve_index(int64_t index, int64_t size, IndexRule rule);
// Throws `bad_input` if the scatter would write to a row that is not among the first `size`.
void check_rows(const Ints& rows, int64_t size, const Scatter& scatter);
// These throw for an operand with which integer arithmetic has no result.
void check_divisor(int64_t divisor);
void check_exponent(int64_t exponent);

// Makes axes non-negative and ascending, without repeats.
Ints sorted_axes(const Ints& axes, size_t rank);

// Throws unless the sizes, strides and dilations are positive, and everything fits in 32 bits.
void check_window(const Window& window);

// Pads so that each output size is the input's divided by the stride, rounded up. An odd pixel goes after.
Window with_same_padding(Window window, int64_t height, int64_t width);

}  // namespace tensorlane
