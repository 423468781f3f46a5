#pragma once

#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

// An instruction of a loop's body, which no file can name. It takes a stack, an item and the loop's counter, and gives
// a stack that has the item in that row.
extern const Lowering kPushOnStack;

}  // namespace tensorlane::onnx
