#include "backends/cpu/layers/source.h"

#include <algorithm>
#include <cmath>

#include "backends/cpu/layers/tasks.h"
#include "graph/builder.h"

namespace tensorlane::cpu {
namespace {

constexpr size_t kTaskSize = 16 << 10;

bool quantizes_images(const Layer& layer) { return layer.is_dynamic() && layer.node->as<MatMul>() == nullptr; }

size_t image_size(const Layer& layer) { return layer.in.pixels() * layer.in.channels; }

uint8_t flip_of(const Layer& layer) { return layer.reads_signed() ? 0 : 0x80; }

// An integer cannot hold a NaN, so the scale carries it to the results.
RowQuantization plan_for(const Layer& layer, Bounds range) {
  if (std::isnan(range.min)) return {0, range.min, 0};
  return row_quantization(range.min, range.max, dynamic_range_of(layer.node->op));
}

}  // namespace

size_t source_size(const Layer& layer) {
  if (!quantizes_images(layer)) return 0;
  return layer.batch * (sizeof(RowQuantization) + image_size(layer)) + kCacheLine;
}

Source source_of(const Layer& layer, const std::byte* input, std::byte* workspace, size_t threads) {
  if (!quantizes_images(layer)) return {input};
  auto* plans = reinterpret_cast<RowQuantization*>(workspace);
  std::byte* const bytes = workspace + layer.batch * sizeof(RowQuantization);
  const size_t size = image_size(layer);
  if (size <= kTaskSize) threads = 1;
  // Quantizing an image may overwrite the start of the next, so they are done in order.
  for (size_t image = 0; image < layer.batch; ++image) {
    const float* floats = reinterpret_cast<const float*>(input) + image * size;
    std::array<Bounds, kMaxThreads> ranges;
    std::fill_n(ranges.begin(), threads, Bounds{0, 0});
    const auto widen = [](Bounds& range, Bounds part) {
      range = {std::isnan(part.min) ? part.min : std::min(range.min, part.min), std::max(range.max, part.max)};
    };
    run_tasks<bool>({size}, {kTaskSize}, threads, [&](bool, size_t thread, const Job::Sizes& at) {
      widen(ranges[thread], simd::range_of(floats + at[0], std::min(kTaskSize, size - at[0])));
    });
    for (size_t thread = 1; thread < threads; ++thread) widen(ranges[0], ranges[thread]);
    RowQuantization& plan = plans[image] = plan_for(layer, ranges[0]);
    run_tasks<bool>({size}, {kTaskSize}, threads, [&](bool, size_t, const Job::Sizes& at) {
      simd::quantize(floats + at[0], std::min(kTaskSize, size - at[0]), plan, flip_of(layer), simd::Format::kByte,
                     bytes + image * size + at[0]);
    });
    plan.zero_point += flip_of(layer);
  }
  return {bytes, plans};
}

uint32_t padding_of(const Layer& layer, const Source& source, size_t image) {
  const bool has_bytes = layer.type == simd::WeightType::kBytes;
  if (source.images == nullptr) return has_bytes ? layer.centering().zero * 0x01010101U : 0;
  return static_cast<uint8_t>(source.images[image].zero_point) * (has_bytes ? 0x01010101U : 0x00010001U);
}

simd::RowTerms quantize_row(const Layer& layer, const float* row, std::byte* to) {
  const RowQuantization plan = plan_for(layer, simd::range_of(row, layer.in.channels));
  simd::quantize(row, layer.in.channels, plan, flip_of(layer), layer.row_format(), to);
  return {0, plan.zero_point + flip_of(layer), plan.scale};
}

}  // namespace tensorlane::cpu
