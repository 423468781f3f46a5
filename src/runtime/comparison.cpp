#include "runtime/comparison.h"

#include <algorithm>
#include <cmath>

#include "backends/reference/reference.h"

namespace tensorlane {
namespace {

// Tolerances are shares of a tensor's largest value.
constexpr double kOperatorTolerance = 1e-4;
constexpr double kNetworkTolerance = 5e-4;
constexpr double kHalfTolerance = 1e-2;
// A quantized layer's result may differ by a step, and later layers amplify that.
constexpr double kQuantizedNetworkTolerance = 4e-2;

// Integers are compared as they are stored. Plain ones must be equal, and quantized ones may always be a step apart.
double tolerance_for(const Tensor& expected, const Reals& values, double share) {
  const Quantization* quantization = expected.type.element.quantization();
  if (quantization == nullptr && is_integer(expected.dtype())) return 0;
  const double zero = quantization != nullptr ? quantization->zero_points[0] : 0;
  double peak = 0;
  for (const double value : values) peak = std::isfinite(value) ? std::max(peak, std::fabs(value - zero)) : peak;
  if (quantization != nullptr) return std::max(1.0, peak * share);
  if (!is_float(expected.dtype()) && !is_complex(expected.dtype())) return 0;
  return peak * (size_of(expected.dtype()) == 2 ? std::max(share, kHalfTolerance) : share);
}

Reals numbers_of(Tensor tensor) {
  if (is_complex(tensor.dtype())) {
    tensor.type = {tensor.dtype() == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64,
                   joined(tensor.shape(), {2})};
  }
  tensor.type.element = tensor.dtype();
  return read_reals(tensor);
}

Json compare(StageTask& task, Tensors expected, double share) {
  for (size_t i = 0; i < expected.size(); ++i) {
    const Tensor& output = task.outputs()[i];
    if (output.bytes.view() == expected[i].bytes.view()) continue;
    const Reals wanted = numbers_of(expected[i]);
    const Reals found = numbers_of(output);
    const double tolerance = tolerance_for(expected[i], wanted, share);
    for (size_t at = 0; at < wanted.size(); ++at) {
      const bool is_same = found[at] == wanted[at] || (std::isnan(found[at]) && std::isnan(wanted[at]));
      if (is_same || std::fabs(found[at] - wanted[at]) <= tolerance) continue;
      const auto [index, is_variable] = task.stage()->targets[i].location;
      const std::string name =
          is_variable ? text("variable ", index) : task.model().importer().name_of(task.function(), index);
      return Json::object({{"tensor", name}, {"index", at}, {"actual", found[at]}, {"expected", wanted[at]}});
    }
  }
  return {};
}

// The coarsest type in which the graph keeps a result decides.
double tolerance_of(const Graph& graph) {
  double share = kNetworkTolerance;
  for (const Node& node : graph.nodes) {
    const ElementType& element = node.output().element();
    if (element.is_quantized() || dynamic_range_of(node.op) != DynamicRange::kNone) return kQuantizedNetworkTolerance;
    if (is_float(element.dtype()) && size_of(element.dtype()) == 2) share = kHalfTolerance;
  }
  return share;
}

}  // namespace

Json compare_with_reference(StageTask& task) {
  const std::vector<Tensor> expected = reference::make_backend()->compile(task.stage()->graph)->run(task.inputs());
  return compare(task, expected, kOperatorTolerance);
}

Json compare_with_cpu(StageTask& task) { return compare(task, task.cpu_outputs(), tolerance_of(task.stage()->graph)); }

}  // namespace tensorlane
