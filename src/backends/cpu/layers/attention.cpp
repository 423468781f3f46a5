// Attention as one kernel. It goes through the queries a block at a time, so their scores stay in the cache and are
// never stored whole.
#include <algorithm>
#include <utility>

#include "backends/cpu/layers/matrices.h"
#include "backends/cpu/layers/tasks.h"
#include "backends/cpu/simd/elementwise.h"
#include "backends/cpu/simd/rows.h"
#include "backends/cpu/xnnpack.h"

namespace tensorlane::cpu {
namespace {

using simd::kPanel;
using simd::WeightType;

constexpr size_t kBlock = simd::kRowUnit;

// A task is a block of one head's queries. A thread keeps the head's keys and values packed for its next task.
class Attender {
 public:
  Attender(const Node& node, size_t threads)
      : options_(*node.as<Attention>()),
        matrices_(node),
        threads_(threads),
        queries_(node.output().dim(-2)),
        depth_(node.inputs[0].dim(-1)),
        keys_(node.inputs[2].dim(-2)),
        width_(node.output().dim(-1)),
        pitch_(round_up(keys_, kPanel)),
        values_offset_(checked_product(pitch_ / kPanel, panel_size(WeightType::kFloat, depth_))),
        scores_offset_(values_offset_ +
                       checked_product(divide_up(width_, kPanel), panel_size(WeightType::kFloat, keys_))),
        scratch_size_(scores_offset_ + checked_product(std::min(kBlock, queries_), pitch_ * sizeof(float))) {
    if (node.inputs.size() < 4) return;
    const Value mask = node.inputs[3];
    const auto size_at = [&](size_t back) { return mask.rank() < back ? 1 : mask.shape()[mask.rank() - back]; };
    const auto element = static_cast<int64_t>(size_of(mask.dtype()));
    mask_ = {.is_bool = mask.dtype() == DType::kBool,
             .matrix = static_cast<ptrdiff_t>(size_at(2) * size_at(1) * element),
             .row = static_cast<ptrdiff_t>(size_at(2) == 1 ? 0 : size_at(1) * element),
             .column = static_cast<ptrdiff_t>(size_at(1) == 1 ? 0 : element)};
  }

  size_t scratch_size() const { return round_up(scratch_size_, kCacheLine); }

  void run(const Buffers& buffers) const {
    struct Packed {
      const float* keys = nullptr;
      const float* values = nullptr;
    };
    run_tasks<Packed>(
        {matrices_.count(), queries_}, {1, kBlock}, threads_, [&](Packed& packed, size_t thread, const Job::Sizes& at) {
          std::byte* scratch = aligned(buffers.workspace) + thread * scratch_size();
          const reference::Offsets matrix = matrices_.operands_of(at[0]);
          const float* keys = buffers.in<float>(1) + matrix[1] * keys_ * depth_;
          const float* values = buffers.in<float>(2) + matrix[2] * keys_ * width_;
          if (std::exchange(packed.keys, keys) != keys) pack_keys(keys, scratch);
          if (std::exchange(packed.values, values) != values) {
            pack_matrix(bytes(values), width_ * sizeof(float), false, value_panels(scratch), scratch + values_offset_);
          }
          attend(buffers, matrix, at[0], at[1], scratch);
        });
  }

 private:
  // The mask's strides, in bytes.
  struct Mask {
    bool is_bool;
    ptrdiff_t matrix;
    ptrdiff_t row;
    ptrdiff_t column;
  };

  static std::byte* bytes(const float* floats) { return reinterpret_cast<std::byte*>(const_cast<float*>(floats)); }

  simd::Panels value_panels(const std::byte* scratch) const {
    return {scratch + values_offset_, WeightType::kFloat, keys_, width_};
  }

  // The keys take the scale, since they are fewer than the scores.
  void pack_keys(const float* keys, std::byte* scratch) const {
    simd::pack_matrix(bytes(keys), (options_.keys_are_columns ? keys_ : depth_) * sizeof(float),
                      !options_.keys_are_columns, {nullptr, WeightType::kFloat, depth_, keys_}, scratch);
    if (options_.scale == 1) return;
    const auto scale = static_cast<float>(options_.scale);
    simd::mapper_for(BinaryOp::kMul)({{scratch, scratch, bytes(&scale)}, {}, {values_offset_ / 4, {4, 4, 0}}, {}});
  }

  void attend(const Buffers& buffers, const reference::Offsets& matrix, size_t head, size_t first,
              std::byte* scratch) const {
    const size_t count = std::min(kBlock, queries_ - first);
    std::byte* scores = scratch + scores_offset_;
    const size_t stride = pitch_ * sizeof(float);
    simd::multiply(
        {bytes(buffers.in<float>() + (matrix[0] * queries_ + first) * depth_), depth_ * sizeof(float), count},
        {scratch, WeightType::kFloat, depth_, pitch_}, {.data = scores, .stride = stride});
    if (mask_) {
      std::byte* mask = buffers.inputs[3] + matrix[3] * mask_->matrix + first * mask_->row;
      const auto pitch = static_cast<ptrdiff_t>(stride);
      const auto filler = static_cast<float>(options_.masked_score);
      if (mask_->is_bool) {
        simd::select({{scores, scores, bytes(&filler), mask},
                      {count, {pitch, pitch, 0, mask_->row}},
                      {keys_, {4, 4, 0, mask_->column}},
                      {}});
      } else {
        simd::mapper_for(BinaryOp::kAdd)(
            {{scores, scores, mask}, {count, {pitch, pitch, mask_->row}}, {keys_, {4, 4, mask_->column}}, {}});
      }
    }
    auto* shares = reinterpret_cast<float*>(scores);
    simd::softmax_rows(shares, shares, count, keys_, pitch_, Denormals::kFlushed);
    simd::multiply(
        {scores, stride, count}, value_panels(scratch),
        {.data = bytes(buffers.out<float>() + (head * queries_ + first) * width_), .stride = width_ * sizeof(float)});
  }

  Attention options_;
  Matrices matrices_;
  size_t threads_;
  size_t queries_;
  size_t depth_;
  size_t keys_;
  size_t width_;
  // The floats in a row of scores.
  size_t pitch_;
  size_t values_offset_;
  size_t scores_offset_;
  size_t scratch_size_;
  std::optional<Mask> mask_;
};

}  // namespace

MaybeKernel make_kernel(const Attention& /*attention*/, const Node& node, Xnnpack& xnn) {
  const auto attender = std::make_shared<const Attender>(node, xnn.threads());
  return Kernel{.run = [attender](const Buffers& buffers) { attender->run(buffers); },
                .workspace_size = checked_product(xnn.threads(), attender->scratch_size()) + kCacheLine,
                .kind = "attention"};
}

}  // namespace tensorlane::cpu
