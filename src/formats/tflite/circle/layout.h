// Subgraphs whose `data_format` is CHANNELS_FIRST.
//
// By Circle's specification, the images of all their operators are NCHW. But onert now ignores the mark, so it can also
// be on a subgraph that transposes its NCHW inputs for ordinary operators. The declared shapes tell which is meant.
// Either way, inputs and outputs have the shapes that the file declares, and filters are as in TFLite.
#pragma once

#include "formats/tflite/operator.h"

namespace tensorlane::tflite::circle {

// Whether the subgraph's operators work on NCHW images. Throws if it has the mark, and its shapes do not decide.
bool has_channels_first(const Subgraph& subgraph);

// Lowers any operator of such a subgraph.
Values lower_channels_first(Builder& b, const Operator& op);

}  // namespace tensorlane::tflite::circle
