#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {

const Lowering* find_lowering(const OperatorCode& code) {
  for (const Family family : {
           cast_operators(),
           code.is_circle ? circle_operators() : Family(),
           control_flow_operators(),
           convolution_operators(),
           convolution_3d_operators(),
           detection_operators(),
           elementwise_operators(),
           filling_operators(),
           hashing_operators(),
           image_operators(),
           indexing_operators(),
           landmark_operators(),
           list_operators(),
           lookup_operators(),
           lstm_operators(),
           matrix_operators(),
           mediapipe_operators(),
           normalization_operators(),
           random_operators(),
           ranking_operators(),
           reduction_operators(),
           reordering_operators(),
           resource_operators(),
           rnn_operators(),
           scattering_operators(),
           shape_operators(),
           signal_operators(),
           signal_frames_operators(),
           slicing_operators(),
           spectral_operators(),
           speech_operators(),
           stablehlo_operators(),
           stablehlo_indexing_operators(),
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
