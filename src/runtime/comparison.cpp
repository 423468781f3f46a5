#include "runtime/comparison.h"

#include <cmath>

#include "backends/reference/reference.h"

namespace tensorlane {
namespace {

// What rounding in another order can explain, in one operator. Integers are compared as they are stored.
double tolerance_for(const Tensor& expected, const Reals& values) {
  if (!is_float(expected.dtype())) return expected.type.element.is_quantized() ? 1 : 0;
  double peak = 0;
  for (const double value : values) peak = std::isfinite(value) ? std::max(peak, std::fabs(value)) : peak;
  return peak * (size_of(expected.dtype()) == 2 ? 1e-2 : 1e-4);
}

Reals numbers_of(Tensor tensor) {
  if (is_complex(tensor.dtype())) {
    tensor.type = {tensor.dtype() == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64,
                   joined(tensor.shape(), {2})};
  }
  tensor.type.element = tensor.dtype();
  return read_reals(tensor);
}

}  // namespace

Json compare_with_reference(const Model& model, Call& call, Tensors outputs) {
  const Stage& stage = *call.stage();
  const std::vector<Tensor> expected = reference::make_backend()->compile(stage.graph)->run(call.stage_inputs());
  for (size_t i = 0; i < expected.size(); ++i) {
    const Reals wanted = numbers_of(expected[i]);
    const Reals found = numbers_of(outputs[i]);
    const double tolerance = tolerance_for(expected[i], wanted);
    for (size_t at = 0; at < wanted.size(); ++at) {
      const bool is_same = found[at] == wanted[at] || (std::isnan(found[at]) && std::isnan(wanted[at]));
      if (is_same || std::fabs(found[at] - wanted[at]) <= tolerance) continue;
      const auto [index, is_variable] = stage.targets[i];
      const std::string name =
          is_variable ? text("variable ", index) : model.importer().name_of(call.place().first, index);
      return Json::object({{"tensor", name}, {"index", at}, {"actual", found[at]}, {"expected", wanted[at]}});
    }
  }
  return {};
}

}  // namespace tensorlane
