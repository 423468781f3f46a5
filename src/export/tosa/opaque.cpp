// Translates the opaque nodes that name their formula.
#include "base/error.h"
#include "export/tosa/site.h"

namespace tensorlane::tosa {
namespace {

Term by_formula(Formula formula, const Site& site) {
  switch (formula) {
    case Formula::kEachElement: return tabulate(site);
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
