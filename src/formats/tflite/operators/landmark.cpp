// MediaPipe's operators that crop an image around landmarks. A transform is a 4x4 matrix, of which only two rows
// matter.
#include <cmath>

#include "formats/tflite/flex_options.h"
#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {
namespace {

struct Point {
  double x, y;
};

// The first version lays its tensors out differently, and MediaPipe's models no longer have it.
Value operand(const Operator& op, size_t i) {
  if (op.version() != 2) unsupported("only version 2 is supported, not ", op.version());
  return op.input(i).require_dtype(DType::kFloat32);
}

Value matrix_of(Builder& b, const Operator& op) { return b.reshape(operand(op, 1), {4, 4}); }

// The matrix maps the crop's pixels to the image's. The crop bounds some landmarks, and is rotated to make two others
// level.
Value landmarks_to_matrix(Builder& b, const Operator& op) {
  const Value landmarks = operand(op, 0);
  const FlexOptions options(op.custom_options());
  const auto [batch, count, dimensions] = landmarks.dims<3>();
  const Ints chosen = joined({options.integer("left_rotation_idx"), options.integer("right_rotation_idx")},
                             options.integers("subset_idxs"));
  const Value points = b.gather(b.slice_axis(b.reshape(landmarks, {count, dimensions}), 1, 0, 2), b.indices(chosen), 0);
  const double target = options.number("target_rotation_radians");
  const Point scale{options.number("scale_x"), options.number("scale_y")};
  const Point size{options.number("output_width"), options.number("output_height")};

  return b.opaque_one({points}, {{}, {1, 4, 4}}, [=](Tensors in, Tensors out) {
    const Reals at = read_reals(in[0]);
    const double angle = std::atan2(at[3] - at[1], at[2] - at[0]) - target;
    const double cos = std::cos(angle);
    const double sin = std::sin(angle);
    Point low{HUGE_VAL, HUGE_VAL};
    Point high{-HUGE_VAL, -HUGE_VAL};
    for (size_t i = 4; i < at.size(); i += 2) {
      const Point level{cos * at[i] + sin * at[i + 1], cos * at[i + 1] - sin * at[i]};
      low = {std::min(low.x, level.x), std::min(low.y, level.y)};
      high = {std::max(high.x, level.x), std::max(high.y, level.y)};
    }
    const Point extent{(high.x - low.x) * scale.x, (high.y - low.y) * scale.y};
    const Point corner{(low.x + high.x - extent.x) / 2, (low.y + high.y - extent.y) / 2};
    const Point pixel{extent.x / size.x, extent.y / size.y};
    write_reals(Reals{cos * pixel.x, -sin * pixel.y, 0, cos * corner.x - sin * corner.y,  //
                      sin * pixel.x, cos * pixel.y, 0, sin * corner.x + cos * corner.y,   //
                      0, 0, 1, 0, 0, 0, 0, 1},
                out[0]);
  });
}

// The matrix maps the centres of pixels. A point outside the outermost centres gives zero.
Value transform_bilinear(Builder& b, const Operator& op) {
  const Value image = operand(op, 0);
  const FlexOptions options(op.custom_options());
  const auto [batch, height, width, channels] = image.dims<4>();
  const Shape shape{1, options.integer("output_height"), options.integer("output_width"), channels};
  image.require_shape({1, height, width, channels});

  return b.opaque_one({image, matrix_of(b, op)}, {{}, shape}, [=](Tensors in, Tensors out) {
    const Reals m = read_reals(in[1]);
    std::ranges::fill(out[0].bytes.as<float>(), 0.F);
    for (int64_t i = 0; i < shape[1] * shape[2]; ++i) {
      const int64_t line = i / shape[2];
      const Point centre{static_cast<double>(i % shape[2]) + 0.5, static_cast<double>(line) + 0.5};
      const double x = m[0] * centre.x + m[1] * centre.y + m[3] - 0.5;
      const double y = m[4] * centre.x + m[5] * centre.y + m[7] - 0.5;
      const bool is_inside =
          x >= 0 && y >= 0 && x <= static_cast<double>(width - 1) && y <= static_cast<double>(height - 1);
      if (!is_inside) continue;
      for (const double row : {std::floor(y), std::floor(y) + 1}) {
        for (const double column : {std::floor(x), std::floor(x) + 1}) {
          const auto weight = static_cast<float>((1 - std::fabs(y - row)) * (1 - std::fabs(x - column)));
          if (row >= static_cast<double>(height) || column >= static_cast<double>(width)) continue;
          const float* from =
              &in[0].bytes.as<float>()[(static_cast<int64_t>(row) * width + static_cast<int64_t>(column)) * channels];
          float* to = &out[0].bytes.as<float>()[i * channels];
          for (int64_t c = 0; c < channels; ++c) to[c] += weight * from[c];
        }
      }
    }
  });
}

// A third coordinate stays as it is.
Value transform_landmarks(Builder& b, const Operator& op) {
  const Value points = operand(op, 0);
  const Value rows = b.slice_axis(matrix_of(b, op), 0, 0, 2);
  const Value turned = b.matmul(b.slice_axis(points, -1, 0, 2), b.slice_axis(rows, 1, 0, 2), {}, {true});
  const Value moved = b.add(turned, b.reshape(b.slice_axis(rows, 1, 3, 1), {2}));
  return b.concat({moved, b.slice_axis(points, -1, 2, points.dim(-1) - 2)}, -1);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"Landmarks2TransformMatrix", landmarks_to_matrix},
    {"TransformLandmarks", transform_landmarks},
    {"TransformTensorBilinear", transform_bilinear},
});

}  // namespace

Family landmark_operators() { return kOperators; }

}  // namespace tensorlane::tflite
