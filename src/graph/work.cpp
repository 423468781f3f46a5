#include "graph/work.h"

#include "graph/builder.h"

namespace tensorlane {

double work_of(const Op& op, const Values& inputs, const TensorType& output) {
  const auto real = [](int64_t number) { return static_cast<double>(number); };
  const double count = real(element_count(output.shape));
  if (std::holds_alternative<Reshape>(op)) return 0;
  if (inputs.empty() || std::holds_alternative<Gather>(op) || std::holds_alternative<Slice>(op)) return count;
  const Value x = inputs[0];
  if (const auto* scan = std::get_if<Scan>(&op)) return real(x.dim(0)) * work_of(*scan->body);
  if (const auto* pool = std::get_if<Pool2d>(&op))
    return count * real(std::min(pool->window.height.size, x.dim(1)) * std::min(pool->window.width.size, x.dim(2)));
  // A norm goes through its input about six times.
  if (std::holds_alternative<Normalization>(op)) return 6 * count;
  if (std::holds_alternative<Attention>(op)) {
    const double scores = count / real(output.shape.back()) * real(inputs[2].dim(-2));
    return scores * real(x.dim(-1) + output.shape.back() + 2);
  }
  if (const auto* sliding = std::get_if<ReduceWindow>(&op)) {
    // It reduces one axis at a time.
    double elements = real(x.count());
    double work = 0;
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      elements *= real(output.shape[axis]) / real(std::max<int64_t>(x.shape()[axis], 1));
      work += elements * real(sliding->window[axis].size);
    }
    return work;
  }
  if (std::holds_alternative<Scatter>(op)) return count + real(inputs[2].count());
  if (std::holds_alternative<MatMul>(op)) return count * real(x.dim(-1));
  if (std::holds_alternative<Conv2d>(op)) return count / real(output.shape[3]) * real(inputs[1].count());
  if (std::holds_alternative<ConvTranspose2d>(op))
    return real(x.count()) * real(inputs[1].count()) / real(std::max<int64_t>(x.dim(3), 1));
  return std::max(count, real(x.count()));
}

double work_of(const Node& node) { return work_of(node.op, node.inputs, node.output().type()); }

double work_of(const Graph& graph) {
  double work = 0;
  for (const Node& node : graph.nodes) work += work_of(node);
  return work;
}

double plain_work_of(const Op& op, const Values& inputs, const TensorType& output) {
  const double work = work_of(op, inputs, output);
  if (std::holds_alternative<Conv2d>(op) || std::holds_alternative<ConvTranspose2d>(op)) {
    // Finding a tap takes as long as a dozen products, which matters if there are few channels.
    const auto channels = static_cast<double>(std::max<int64_t>(inputs[1].dim(3), 1));
    return work * (1 + 12 / channels);
  }
  if (std::holds_alternative<Pool2d>(op)) return 4 * work;
  const bool copies = std::holds_alternative<Slice>(op) || std::holds_alternative<Concat>(op) ||
                      std::holds_alternative<UpdateSlice>(op);
  return copies ? work / 4 : work;
}

double plain_work_of_step(const Graph& body) { return static_cast<double>(64 + 8 * body.nodes.size()); }

}  // namespace tensorlane
