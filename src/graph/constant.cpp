#include "graph/constant.h"

#include "base/budget.h"
#include "base/text.h"

namespace tensorlane {

std::string Constant::identity() const {
  if (!origin_.empty()) return text("origin ", origin_.size(), ":", origin_);
  const Bytes data = bytes();
  charge_work(static_cast<double>(data.size()));
  return text("data ", data.size(), ":", data.view());
}

}  // namespace tensorlane
