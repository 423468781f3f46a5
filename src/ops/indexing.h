// Gathers and scatters that address several axes, or single elements.
#pragma once

#include <optional>

#include "graph/builder.h"

namespace tensorlane {

// The last axis of `indices` holds coordinates on the first axes of `x`. Each run of them stands for a slice.
Value gather_nd(Builder& b, Value x, Value indices, IndexRule rule = IndexRule::kChecked);
// The result has `shape`. It starts as `x`, which has that shape too or is a scalar.
Value scatter_nd(Builder& b, Value x, const Shape& shape, Value indices, Value updates,
                 std::optional<ReduceOp> reduction = {}, IndexRule rule = IndexRule::kChecked);

// `indices` has the shape of `x`, but for `axis`. Each is the coordinate along that axis of one element.
Value gather_elements(Builder& b, Value x, Value indices, int64_t axis, IndexRule rule);
Value scatter_elements(Builder& b, Value x, Value indices, Value updates, int64_t axis,
                       std::optional<ReduceOp> reduction, IndexRule rule);

// Reverses the first `lengths[i]` steps of each sequence i of a batch.
Value reverse_sequences(Builder& b, Value x, Value lengths, int64_t time_axis, int64_t batch_axis);

// Gives `x` with one row replaced, which a loop can do in place. The row has the size 1 along the first axis, and an
// index that is out of range fails the run.
Value write_row(Builder& b, Value x, Value index, Value row);

}  // namespace tensorlane
