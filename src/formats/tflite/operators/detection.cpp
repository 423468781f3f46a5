// Non-maximum suppression, by itself and as the last step of an SSD.
#include <cmath>

#include "formats/tflite/flex_options.h"
#include "formats/tflite/lowering.h"
#include "numerics/suppression.h"

namespace tensorlane::tflite {
namespace {

Values non_max_suppression(Builder& b, const Operator& op) {
  const bool is_soft = op.code().builtin == Code::NON_MAX_SUPPRESSION_V5;
  const Value boxes = op.input(0).require_dtype(DType::kFloat32);
  const int64_t most = op.integer(2);
  const auto setting = [&](size_t i) { return b.reshape(op.input(i), {1}); };
  const Values operands{
      boxes.require_shape({boxes.dim(0), 4}), op.input(1).require_shape({boxes.dim(0)}).require_dtype(DType::kFloat32),
      b.concat({setting(3), setting(4), is_soft ? setting(5) : b.zeros({{}, {1}})}, 0).require_dtype(DType::kFloat32)};
  Values results = b.opaque(
      operands, {{DType::kInt32, {most}}, {DType::kFloat32, {most}}, {DType::kInt32, {}}}, [](Tensors in, Tensors out) {
        const auto [limit, least, sigma] = in[2].bytes.as<std::array<float, 3>>()[0];
        if (sigma < 0) bad_input("sigma cannot be ", double{sigma});
        const auto upright = [&](size_t i) {
          const auto [y0, x0, y1, x1] = in[0].bytes.as<Box>()[i];
          return Box{std::min(y0, y1), std::min(x0, x1), std::max(y0, y1), std::max(x0, x1)};
        };
        Detections chosen = suppress(upright, in[1].bytes.as<float>(), out[0].count(), limit, least, sigma);
        out[2].bytes.as<int32_t>()[0] = static_cast<int32_t>(chosen.size());
        chosen.resize(out[0].count());
        std::ranges::transform(chosen, out[0].bytes.as<uint32_t>().begin(), &Detection::box);
        std::ranges::transform(chosen, out[1].bytes.as<float>().begin(), &Detection::score);
      });
  if (!is_soft) results.erase(results.begin() + 1);
  return results;
}

// The options of TFLite_Detection_PostProcess, and its steps.
class PostProcess {
 public:
  explicit PostProcess(const FlexOptions& options)
      : most(options.integer("max_detections")),
        labels_per_box(options.integer("max_classes_per_detection", 1)),
        classes(options.integer("num_classes", 1)),
        most_per_class_(options.integer("detections_per_class", 1, INT32_MAX, 100)),
        by_class_(options.flag("use_regular_nms")),
        // Here a box may have the least score, and may overlap by the limit.
        least_(std::nextafter(static_cast<float>(options.number("nms_score_threshold")), -HUGE_VALF)),
        limit_(std::nextafter(static_cast<float>(options.number("nms_iou_threshold")), HUGE_VALF)),
        scales_{options.number("y_scale"), options.number("x_scale"), options.number("h_scale"),
                options.number("w_scale")} {}

  // Takes the encoded boxes, the classes' scores and the anchors. Gives boxes, labels, scores and their count.
  void operator()(Tensors in, Tensors out) const {
    const std::function<Box(size_t)> box_at = [&](size_t i) {
      return decode(in[0].bytes.as<Box>()[i], in[2].bytes.as<Box>()[i]);
    };
    const Detections found = detect(box_at, in[1].bytes.as<float>());
    for (const Tensor& output : out) std::ranges::fill(output.bytes.as<float>(), 0.F);
    out[3].bytes.as<float>()[0] = static_cast<float>(found.size());
    for (size_t i = 0; i < found.size(); ++i) {
      size_t place = by_class_ ? i : i * labels_per_box;
      for (const Detection& each :
           by_class_ ? Detections{found[i]} : best_labels(found[i].box, in[1].bytes.as<float>())) {
        out[0].bytes.as<Box>()[place] = box_at(each.box);
        out[1].bytes.as<float>()[place] = static_cast<float>(each.label);
        out[2].bytes.as<float>()[place++] = each.score;
      }
    }
  }

  size_t most;
  size_t labels_per_box;
  size_t classes;

 private:
  // An anchor is its centre and its size. A box is an offset from the one, and the logarithm of a factor of the other.
  Box decode(const Box& encoded, const Box& anchor) const {
    Box box;
    for (const size_t axis : {0, 1}) {
      const double size = anchor[axis + 2];
      const auto centre = static_cast<float>(encoded[axis] / scales_[axis] * size + anchor[axis]);
      const auto half = static_cast<float>(std::exp(encoded[axis + 2] / scales_[axis + 2]) * size / 2);
      box[axis] = centre - half;
      box[axis + 2] = centre + half;
    }
    return box;
  }

  Detections detect(const std::function<Box(size_t)>& box_at, std::span<const float> scores) const {
    std::vector<float> column(scores.size() / classes);
    if (!by_class_) {
      for (size_t i = 0; i < column.size(); ++i) column[i] = largest_score(scores.subspan(i * classes, classes));
      return suppress(box_at, column, most, limit_, least_, 0);
    }
    Detections all;
    for (size_t label = 0; label < classes; ++label) {
      for (size_t i = 0; i < column.size(); ++i) column[i] = scores[i * classes + label];
      for (const Detection& each : suppress(box_at, column, std::min(most, most_per_class_), limit_, least_, 0))
        all.push_back({each.box, each.score, label});
    }
    return best_detections(all, most);
  }

  Detections best_labels(size_t box, std::span<const float> scores) const {
    Detections all;
    for (size_t label = 0; label < classes; ++label) all.push_back({box, scores[box * classes + label], label});
    return best_detections(all, labels_per_box);
  }

  size_t most_per_class_;
  bool by_class_;
  float least_;
  float limit_;
  std::array<double, 4> scales_;
};

Values post_process(Builder& b, const Operator& op) {
  const PostProcess kernel{FlexOptions(op.custom_options())};
  const auto floats = [&](size_t i) { return b.dequantize(op.input(i)).require_dtype(DType::kFloat32); };
  const auto [batch, count, columns] = op.input(1).dims<3>();
  const auto classes = static_cast<int64_t>(kernel.classes);
  // A box may have key points after its four numbers, and the scores may start with that of the background.
  if (columns != classes && columns != classes + 1) invalid(op.input(1).shape(), " cannot score ", classes, " classes");
  const Values operands{b.slice_axis(floats(0), -1, 0, 4).require_shape({1, count, 4}),
                        b.slice_axis(floats(1), -1, columns - classes, classes).require_shape({1, count, classes}),
                        floats(2).require_shape({count, 4})};
  const int64_t places = static_cast<int64_t>(kernel.most) * static_cast<int64_t>(kernel.labels_per_box);
  return b.opaque(operands, {{{}, {1, places, 4}}, {{}, {1, places}}, {{}, {1, places}}, {{}, {1}}}, kernel);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::NON_MAX_SUPPRESSION_V4, non_max_suppression},
    {Code::NON_MAX_SUPPRESSION_V5, non_max_suppression},
    {"TFLite_Detection_PostProcess", post_process},
});

}  // namespace

Family detection_operators() { return kOperators; }

}  // namespace tensorlane::tflite
