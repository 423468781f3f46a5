// Translates the opaque nodes that name their formula.
#include "base/error.h"
#include "export/tosa/site.h"

namespace tensorlane::tosa {
namespace {

Term offsets_of(const Site& site) {
  const Ints strides = strides_of(read_integers(site.node.inputs[1].constant().tensor()));
  const Term steps = site.centered() * constant(site.w, Type::INT32, {std::ssize(strides)}, strides);
  return reshape(reduce(Code::REDUCE_SUM, steps, steps.rank() - 1), site.shape());
}

Term by_formula(Formula formula, const Site& site) {
  switch (formula) {
    case Formula::kEachElement: return tabulate(site);
    case Formula::kOffsets: return offsets_of(site);
    case Formula::kLogSoftmax: return log_softmax_of_bytes(site);
    case Formula::kL2Normalization: return l2_normalization_of_bytes(site);
    default: return {};
  }
}

}  // namespace

Term translate(const Opaque& opaque, const Site& site) {
  const Term y = by_formula(opaque.formula, site);
  if (!y) unsupported("it has no translation to TOSA's operators");
  return y;
}

}  // namespace tensorlane::tosa
