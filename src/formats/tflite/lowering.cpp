#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {

const Lowering* find_lowering(const OperatorCode& code) {
  for (const Family family : {
           convolution_operators(),
           elementwise_operators(),
           image_operators(),
           indexing_operators(),
           matrix_operators(),
           mediapipe_operators(),
           reduction_operators(),
           shape_operators(),
           slicing_operators(),
       }) {
    for (const Lowering& lowering : family) {
      if (lowering.builtin == code.builtin && (code.builtin != Code::CUSTOM || lowering.custom == code.custom)) {
        return &lowering;
      }
    }
  }
  return nullptr;
}

}  // namespace tensorlane::tflite
