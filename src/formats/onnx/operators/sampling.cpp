#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family sampling_operators() { return {}; }

}  // namespace tensorlane::onnx
