#include <algorithm>
#include <cfloat>
#include <cmath>

#include "formats/onnx/lowering.h"
#include "numerics/suppression.h"

namespace tensorlane::onnx {
namespace {

// The number of results seldom repeats, so it is interpreted.
Value non_max_suppression(Builder& b, const Operator& op) {
  const auto [batch, classes, count] = op.input(1).require_dtype(DType::kFloat32).dims<3>();
  op.input(0).require_dtype(DType::kFloat32).require_shape({batch, count, 4});
  op.interpret_unless_constant({0, 1, 2, 3, 4});
  const auto is_given = [&](size_t i) { return op.has_input(i) && op.input(i).count() > 0; };
  const auto most = static_cast<size_t>(std::clamp<int64_t>(is_given(2) ? op.integer(2) : 0, 0, count));
  const auto limit = static_cast<float>(is_given(3) ? op.real(3) : 0);
  if (std::isnan(limit) || limit < 0 || limit > 1) invalid("the iou_threshold cannot be ", double{limit});
  const auto least = static_cast<float>(is_given(4) ? op.real(4) : -HUGE_VAL);
  // Without a threshold, even a score of -infinity counts.
  const float lowest = is_given(4) ? -HUGE_VALF : -FLT_MAX;
  const bool has_centers = op.get_flag("center_point_box");
  const Tensor corners = op.input(0).constant().tensor();
  const Tensor scores = op.input(1).constant().tensor();
  const float* score = scores.bytes.as<float>().data();
  Ints chosen;
  for (int64_t image = 0; image < batch && most > 0; ++image) {
    const auto box_at = [&](size_t i) {
      const auto [y, x, z, w] = corners.bytes.as<Box>()[image * count + i];
      return has_centers ? Box{y - z / 2, x - w / 2, y + z / 2, x + w / 2}
                         : Box{std::min(y, z), std::min(x, w), std::max(y, z), std::max(x, w)};
    };
    std::vector<float> row(count);
    for (int64_t label = 0; label < classes; ++label) {
      for (float& value : row) value = std::max(*score++, lowest);
      // A box may overlap by the limit.
      for (const Detection& found : suppress(box_at, row, most, std::nextafter(limit, 2.F), least, 0)) {
        for (const int64_t index : {image, label, static_cast<int64_t>(found.box)}) chosen.push_back(index);
      }
    }
  }
  return b.constant(Tensor::of_integers({DType::kInt64, {std::ssize(chosen) / 3, 3}}, chosen));
}

constexpr Lowering kOperators[] = {{"NonMaxSuppression", non_max_suppression}};

}  // namespace

Family detection_operators() { return kOperators; }

}  // namespace tensorlane::onnx
