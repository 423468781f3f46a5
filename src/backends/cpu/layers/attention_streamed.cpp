// Attention for a few queries, as in a decoder's step. Its time goes into reading the keys and the values, so it reads
// each once, where it lies. A task attends to one span of the keys, and the spans' results are then weighed together.
#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "backends/cpu/layers/attention.h"
#include "backends/cpu/layers/tasks.h"

namespace tensorlane::cpu {
namespace {

// The keys in a span. It decides the order of the sums, so it must not follow the number of threads.
constexpr size_t kSpan = 128;
constexpr size_t kMostRows = 32;
// A span of longer rows would not stay in the cache.
constexpr size_t kLongestFetchedRow = 8 << 10;

// The number of neighbouring heads that have the same keys and values, and that a task takes together.
size_t group_of(const Heads& heads) {
  const size_t repeats = std::gcd(heads.views[Heads::kKeys].repeats(), heads.views[Heads::kValues].repeats());
  size_t group = std::min(repeats, kMostRows / heads.queries);
  while (repeats % group != 0) --group;
  return group;
}

// A row is one query of one head.
class Streamer {
 public:
  Streamer(Heads heads, size_t threads)
      : heads_(std::move(heads)),
        threads_(threads),
        group_(group_of(heads_)),
        rows_(heads_.count * heads_.queries),
        spans_(divide_up(heads_.keys, kSpan)),
        widened_offset_(group_ * heads_.queries * kSpan * sizeof(float)),
        scratch_size_(round_up(widened_offset_ + heads_.widened_size(kSpan), kCacheLine)),
        queries_offset_(checked_product(threads, scratch_size_)),
        totals_offset_(end_of(queries_offset_, rows_, heads_.depth * sizeof(float))),
        parts_offset_(end_of(totals_offset_, checked_product(rows_, spans_), sizeof(simd::RowTotal))),
        weights_offset_(end_of(parts_offset_, rows_ * spans_, heads_.width * sizeof(float))) {}

  size_t workspace_size() const { return weights_offset_ + spans_ * sizeof(float) + kCacheLine; }

  void run(const Buffers& buffers) const {
    std::byte* const workspace = aligned(buffers.workspace);
    for (size_t head = 0; head < heads_.count; ++head) {
      heads_.scale(heads_.queries_of(buffers, {head, 0, heads_.queries, 0, 0}),
                   workspace + queries_offset_ + head * heads_.queries * heads_.depth * sizeof(float));
    }
    // A thread's tasks follow each other in memory.
    const size_t groups = heads_.count / group_;
    const bool interleaves = heads_.views[Heads::kKeys].row > heads_.depth;
    run_tasks<Fetched>({groups * spans_}, {1}, threads_, [&](Fetched& fetched, size_t thread, const Job::Sizes& at) {
      const size_t head = (interleaves ? at[0] % groups : at[0] / spans_) * group_;
      const size_t span = interleaves ? at[0] / groups : at[0] % spans_;
      for (const Heads::Operand operand : {Heads::kKeys, Heads::kValues}) fetch(buffers, operand, head, span, fetched);
      attend(buffers, head, span, workspace + thread * scratch_size_);
    });
    for (size_t row = 0; row < rows_; ++row) merge(workspace, row, buffers.out<float>() + row * heads_.width);
  }

 private:
  // The start of the keys and of the values that a thread last fetched.
  using Fetched = std::array<const std::byte*, 2>;

  // A processor fetches a tile's scattered pieces slowly. So a span that is one block of memory, by itself or with
  // those of the other heads, is first read from end to end.
  void fetch(const Buffers& buffers, Heads::Operand operand, size_t head, size_t span, Fetched& fetched) const {
    const View& view = heads_.views[operand];
    const size_t size = heads_.sizes[operand];
    const size_t features = operand == Heads::kKeys ? heads_.depth : heads_.width;
    const bool is_alone = view.row == features;
    if ((!is_alone && view.row != heads_.count / group_ * features) || view.row * size > kLongestFetchedRow) return;
    const size_t first = view.offset_of(is_alone ? head : 0) + span * kSpan * view.row;
    const std::byte* data = buffers.inputs[operand] + first * size;
    if (std::exchange(fetched[operand - Heads::kKeys], data) == data) return;
    const size_t count = std::min(kSpan, heads_.keys - span * kSpan) * view.row;
    simd::fetch(data, std::min(count, static_cast<size_t>(view.source.count()) - first) * size);
  }

  void attend(const Buffers& buffers, size_t head, size_t span, std::byte* scratch) const {
    std::byte* const workspace = aligned(buffers.workspace);
    const size_t first = head * heads_.queries;
    const size_t rows = group_ * heads_.queries;
    const size_t stride = heads_.depth * sizeof(float);
    Heads::Tile tile{head, 0, heads_.queries, span * kSpan, std::min(kSpan, heads_.keys - span * kSpan)};
    auto* const scores = reinterpret_cast<float*>(scratch);
    (heads_.has_feature_lines(Heads::kKeys) ? simd::mix_lines : simd::dot_lines)(
        {workspace + queries_offset_ + first * stride, stride, rows, heads_.depth},
        heads_.lines_of(Heads::kKeys, buffers, tile, scratch + widened_offset_), scores, kSpan);
    const simd::Lines values = heads_.lines_of(Heads::kValues, buffers, tile, scratch + widened_offset_);
    auto* const totals = reinterpret_cast<simd::RowTotal*>(workspace + totals_offset_) + span * rows_ + first;
    for (size_t row = 0; row < rows; row += heads_.queries, ++tile.head)
      heads_.normalize(buffers, tile, scores + row * kSpan, kSpan, totals + row);
    // The values of such a span still count if they are not finite.
    for (size_t row = 0; row < rows; ++row) {
      if (!totals[row].has_shares()) std::fill_n(scores + row * kSpan, tile.keys, 0);
    }
    (heads_.has_feature_lines(Heads::kValues) ? simd::dot_lines : simd::mix_lines)(
        {scratch, kSpan * sizeof(float), rows, tile.keys}, values,
        reinterpret_cast<float*>(workspace + parts_offset_) + (span * rows_ + first) * heads_.width, heads_.width);
  }

  // Each span weighs as much as its share of the whole softmax.
  void merge(std::byte* workspace, size_t row, float* to) const {
    const auto* totals = reinterpret_cast<const simd::RowTotal*>(workspace + totals_offset_) + row;
    auto* const weights = reinterpret_cast<float*>(workspace + weights_offset_);
    for (size_t i = 0; i < spans_; ++i) weights[i] = totals[i * rows_].peak;
    simd::softmax_rows(weights, weights, 1, spans_, 0, heads_.options.denormals);
    float sum = 0;
    for (size_t i = 0; i < spans_; ++i) sum += weights[i] *= totals[i * rows_].sum;
    for (size_t i = 0; i < spans_; ++i) weights[i] = sum > 0 || !heads_.options.zeroes_nans ? weights[i] / sum : 0;
    const size_t size = heads_.width * sizeof(float);
    simd::mix_lines({workspace + weights_offset_, 0, 1, spans_},
                    {workspace + parts_offset_ + row * size, rows_ * size, spans_, heads_.width}, to, 0);
  }

  Heads heads_;
  size_t threads_;
  size_t group_;
  size_t rows_;
  size_t spans_;
  // Each thread has room for a span's scores, and for its keys or values in float32.
  size_t widened_offset_;
  size_t scratch_size_;
  // After that come the scaled queries, each span's total and result for each row, and one row's weights.
  size_t queries_offset_;
  size_t totals_offset_;
  size_t parts_offset_;
  size_t weights_offset_;
};

}  // namespace

Kernel streamed_attention(Heads heads, size_t threads) {
  const auto streamer = std::make_shared<const Streamer>(std::move(heads), threads);
  return {.run = [streamer](const Buffers& buffers) { streamer->run(buffers); },
          .workspace_size = streamer->workspace_size(),
          .kind = "streamed attention"};
}

}  // namespace tensorlane::cpu
