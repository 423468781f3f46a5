// Depthwise convolutions and pools. A thread takes four channels of up to four neighbouring pixels, whose windows share
// most of their loads and all of their weights.
#include <cmath>

#include "backends/webgpu/planner/arithmetic.h"
#include "backends/webgpu/planner/kernels/kernels.h"
#include "backends/webgpu/planner/scalars.h"

namespace tensorlane::webgpu {
namespace {

// A wider window is a loop, in which nothing is shared.
constexpr int64_t kMostUnrolledTaps = 7;

class WindowWriter {
 public:
  WindowWriter(Elements& elements, const Node& node)
      : elements_(elements),
        shader_(elements.shader()),
        node_(node),
        pool_(node.as<Pool2d>()),
        window_(pool_ != nullptr ? pool_->window : node.as<Conv2d>()->window),
        in_(node.inputs[0].shape()),
        out_(node.output().shape()),
        vector_(is_float(node.output().dtype()) ? "vec4f" : "vec4i") {}

  void write() {
    const WindowAxis& h = window_.height;
    const WindowAxis& w = window_.width;
    const bool is_unrolled = w.size <= kMostUnrolledTaps;
    int64_t pixels = is_unrolled && w.stride < w.extent() && w.dilation == 1 ? 4 : 1;
    while (pixels > 1 && (pixels > out_[2] || node_.output().count() / (4 * pixels) < kEnoughThreads)) pixels /= 2;
    define_finish(elements_, node_, out_[3]);
    const Shape threads{out_[0], out_[1], divide_up(out_[2], pixels), divide_up(out_[3], 4)};
    place_ = shader_.coordinates(shader_.begin_threads(element_count(threads)), threads);
    const Term initial = is_maximum() ? real_parameter(shader_, &node_, 0, -HUGE_VAL) : "";
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      totals_.push_back(shader_.var(text(vector_, "(", initial, ")")));
      if (pool_ != nullptr && !is_maximum()) counts_.push_back(shader_.var("0.0"));
    }

    const Index tap_row = shader_.loop(h.size);
    const Guarded y = shader_.within(place_[1] * h.stride + tap_row * h.dilation - h.pad_before, in_[1]);
    if (!y.condition.empty()) shader_.line("if (!", y.condition, ") { continue; }");
    for (int64_t tap = 0; tap < w.size && is_unrolled; ++tap) add_tap(y.index, tap_row, tap);
    if (!is_unrolled) {
      add_tap(y.index, tap_row, shader_.loop(w.size));
      shader_.close();
    }
    shader_.close();

    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      const auto [x, is_inside] = shader_.within(place_[2] * pixels + pixel, out_[2]);
      shader_.open_if(is_inside);
      call_finish(shader_, (place_[0] * out_[1] + place_[1]) * out_[2] + x, place_[3],
                  counts_.empty() ? totals_[pixel] : text(totals_[pixel], " / ", counts_[pixel]));
      shader_.close();
    }
    shader_.close();
  }

 private:
  bool is_maximum() const { return pool_ != nullptr && pool_->op == PoolOp::kMax; }

  Index channel(int64_t lane) { return shader_.within(place_[3] * 4 + lane, out_[3]).index; }

  Term weights_of(const Index& tap) {
    const bool is_channels_last = node_.as<Conv2d>()->layout == FilterLayout::kIhwo;
    const int64_t taps = window_.height.size * window_.width.size;
    return shader_.let(gather_lanes(vector_, [&](int64_t lane) {
      return centered(elements_, node_.inputs[1],
                      is_channels_last ? tap * out_[3] + channel(lane) : channel(lane) * taps + tap);
    }));
  }

  void add_tap(const Index& y, const Index& tap_row, const Index& tap) {
    const WindowAxis& w = window_.width;
    const int64_t pixels = std::ssize(totals_);
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      const Guarded x =
          shader_.within((place_[2] * pixels + pixel) * w.stride + tap * w.dilation - w.pad_before, in_[2]);
      const Term values = shader_.let(gather_lanes(vector_, [&](int64_t lane) {
        const Index source = shader_.quotient(channel(lane), out_[3] / in_[3]);
        return centered(elements_, node_.inputs[0], ((place_[0] * in_[1] + y) * in_[2] + x.index) * in_[3] + source);
      }));
      const Term& total = totals_[pixel];
      Term next = text(total, " + ", values);
      if (pool_ == nullptr) next += text(" * ", weights_of(tap_row * w.size + tap));
      if (is_maximum()) {
        next = gather_lanes(vector_, [&](int64_t lane) {
          return accumulate(ReduceOp::kMax, DType::kFloat32, text(total, "[", lane, "]"), text(values, "[", lane, "]"));
        });
      }
      shader_.line(total, " = ", choose(x.condition, next, total), ";");
      if (!counts_.empty()) shader_.line(counts_[pixel], " += ", choose(x.condition, "1.0", "0.0"), ";");
    }
  }

  Elements& elements_;
  Shader& shader_;
  const Node& node_;
  const Pool2d* pool_;
  const Window& window_;
  const Shape& in_;
  const Shape& out_;
  std::string_view vector_;
  // The thread's image, row, run of pixels and quad of channels.
  std::vector<Index> place_;
  // For each pixel. Only an average counts its taps.
  std::vector<Term> totals_;
  std::vector<Term> counts_;
};

}  // namespace

void write_window(Elements& elements, const Node& leader) { WindowWriter(elements, leader).write(); }

}  // namespace tensorlane::webgpu
