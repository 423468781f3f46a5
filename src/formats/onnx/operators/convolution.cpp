#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family convolution_operators() { return {}; }

}  // namespace tensorlane::onnx
