// The cache of a decoder, to which each step adds rows.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Builds an `Append` whose result has `capacity` rows. There is one count, or one for each sequence of the batch.
Value append_rows(Builder& b, Value past, Value rows, Value counts, size_t axis, int64_t capacity);

}  // namespace tensorlane
