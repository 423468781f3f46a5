#include "backends/webgpu/planner/kernels/matrices.h"

namespace tensorlane::webgpu {
namespace {

Matrices of_matmul(Shader& shader, const Node& node) {
  const Value a = node.inputs[0];
  const Value b = node.inputs[1];
  const int64_t depth = a.dim(-1);
  const int64_t columns = node.output().dim(-1);
  // With one right matrix, the left ones are all one.
  const bool is_flat = b.count() == depth * columns;
  const int64_t rows = is_flat ? a.count() / depth : a.dim(-2);
  const auto batch_of = [is_flat](Value x) { return is_flat ? Shape() : axes_between(x.shape(), 0, x.rank() - 2); };
  const Shape batches = batch_of(node.output());
  const auto matrix = [=, &shader](Value x, const Index& batch) {
    return shader.restride(batch, batches, broadcast_strides(batch_of(x), batches));
  };
  const bool is_transposed = node.as<MatMul>()->transpose_b;
  return {element_count(batches),
          rows,
          columns,
          depth,
          [=](const Index& batch, const Index& row, const Index& step) {
            return Guarded{(matrix(a, batch) * rows + row) * depth + step, {}};
          },
          [=](const Index& batch, const Index& step, const Index& column) {
            const Index offset = is_transposed ? column * depth + step : step * columns + column;
            return Guarded{matrix(b, batch) * (depth * columns) + offset, {}};
          },
          [=](const Index& batch, const Index& row) { return Guarded{batch * rows + row, {}}; }};
}

// A batch is a group of channels, a row is a pixel of the result, and a step is a channel of a tap.
Matrices of_conv(Shader& shader, const Node& node) {
  const Conv2d& conv = *node.as<Conv2d>();
  const Shape in = node.inputs[0].shape();
  const Shape pixels = axes_between(node.output().shape(), 0, 3);
  const Shape taps = axes_between(node.inputs[1].shape(), 1);
  const int64_t columns = node.output().dim(3) / conv.groups;
  const int64_t depth = element_count(taps);
  const WindowAxis h = conv.window.height;
  const WindowAxis w = conv.window.width;
  const bool is_pointwise = depth == taps[2] && pixels == axes_between(in, 0, 3) && !conv.window.is_padded();
  const int64_t groups = conv.groups;
  return {groups,
          element_count(pixels),
          columns,
          depth,
          [=, &shader](const Index& group, const Index& row, const Index& step) {
            if (is_pointwise) return Guarded{row * in[3] + group * depth + step, {}};
            const std::vector<Index> pixel = shader.coordinates(row, pixels);
            const std::vector<Index> tap = shader.coordinates(step, taps);
            const Guarded y = shader.within(pixel[1] * h.stride + tap[0] * h.dilation - h.pad_before, in[1]);
            const Guarded x = shader.within(pixel[2] * w.stride + tap[1] * w.dilation - w.pad_before, in[2]);
            return Guarded{((pixel[0] * in[1] + y.index) * in[2] + x.index) * in[3] + group * taps[2] + tap[2],
                           both(y.condition, x.condition)};
          },
          [=](const Index& group, const Index& step, const Index& column) {
            return Guarded{(group * columns + column) * depth + step, {}};
          },
          [=](const Index& group, const Index& row) { return Guarded{row * groups + group, {}}; }};
}

// One axis of a transposed convolution. The results whose positions leave the same remainder by the stride, their
// phase, get the same few taps. So each phase is a product of its own, and no zeros are multiplied.
struct PhasedAxis {
  PhasedAxis(const WindowAxis& window, int64_t input_size, int64_t output_size)
      : window(window),
        input_size(input_size),
        output_size(output_size),
        phases(window.dilation == 1 ? window.stride : 1),
        taps(divide_up(window.size, phases)),
        first(window.pad_before / phases),
        positions((output_size - 1 + window.pad_before) / phases - first + 1) {}

  Guarded result(Shader& shader, const Index& phase, const Index& position) const {
    return shader.within((position + first) * phases + phase - window.pad_before, output_size);
  }

  Guarded tap(Shader& shader, const Index& phase, const Index& step) const {
    return shader.within(step * phases + phase, window.size);
  }

  Guarded source(Shader& shader, const Index& phase, const Index& position, const Index& step) const {
    const int64_t spacing = window.stride / phases;
    const auto [spread, is_inside] = shader.within(position + first - step * window.dilation, input_size * spacing);
    const Term hits = spacing == 1 ? "" : shader.let(shader.remainder(spread, spacing), " == 0u");
    const Term is_tap = tap(shader, phase, step).condition;
    return {shader.quotient(spread, spacing), both(both(is_inside, hits), is_tap)};
  }

  WindowAxis window;
  int64_t input_size;
  int64_t output_size;
  int64_t phases;
  int64_t taps;
  int64_t first;
  int64_t positions;
};

Matrices of_transposed_conv(Shader& shader, const Node& node) {
  const Window& window = node.as<ConvTranspose2d>()->window;
  const Shape in = node.inputs[0].shape();
  const Shape out = node.output().shape();
  const PhasedAxis h(window.height, in[1], out[1]);
  const PhasedAxis w(window.width, in[2], out[2]);
  const Shape phases{h.phases, w.phases};
  const Shape pixels{in[0], h.positions, w.positions};
  const Shape taps{h.taps, w.taps, in[3]};
  return {element_count(phases),
          element_count(pixels),
          out[3],
          element_count(taps),
          [=, &shader](const Index& batch, const Index& row, const Index& step) {
            const std::vector<Index> phase = shader.coordinates(batch, phases);
            const std::vector<Index> pixel = shader.coordinates(row, pixels);
            const std::vector<Index> tap = shader.coordinates(step, taps);
            const Guarded y = h.source(shader, phase[0], pixel[1], tap[0]);
            const Guarded x = w.source(shader, phase[1], pixel[2], tap[1]);
            return Guarded{((pixel[0] * in[1] + y.index) * in[2] + x.index) * in[3] + tap[2],
                           both(y.condition, x.condition)};
          },
          [=, &shader](const Index& batch, const Index& step, const Index& column) {
            const std::vector<Index> phase = shader.coordinates(batch, phases);
            const std::vector<Index> tap = shader.coordinates(step, taps);
            const Guarded y = h.tap(shader, phase[0], tap[0]);
            const Guarded x = w.tap(shader, phase[1], tap[1]);
            return Guarded{((column * h.window.size + y.index) * w.window.size + x.index) * in[3] + tap[2],
                           both(y.condition, x.condition)};
          },
          [=, &shader](const Index& batch, const Index& row) {
            const std::vector<Index> phase = shader.coordinates(batch, phases);
            const std::vector<Index> pixel = shader.coordinates(row, pixels);
            const Guarded y = h.result(shader, phase[0], pixel[1]);
            const Guarded x = w.result(shader, phase[1], pixel[2]);
            return Guarded{(pixel[0] * out[1] + y.index) * out[2] + x.index, both(y.condition, x.condition)};
          }};
}

}  // namespace

Matrices matrices_of(Shader& shader, const Node& node) {
  if (node.as<MatMul>() != nullptr) return of_matmul(shader, node);
  return node.as<Conv2d>() != nullptr ? of_conv(shader, node) : of_transposed_conv(shader, node);
}

}  // namespace tensorlane::webgpu
