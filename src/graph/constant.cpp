#include "graph/constant.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/budget.h"
#include "base/sha256.h"
#include "base/text.h"

namespace tensorlane {

// Computes one deferred constant. It holds each step's result until the last step that reads it has it.
class Constant::Evaluation {
 public:
  void count_reader(const Constant& constant) {
    if (steps_[&constant].readers++ > 0) return;
    for (const auto& source : constant.derivation_.sources) count_reader(*source);
  }

  Bytes read(const Constant& constant) {
    if (!constant.is_deferred()) return constant.bytes_;
    Step& step = steps_[&constant];
    if (!step.result) {
      std::vector<Bytes> sources;
      for (const auto& source : constant.derivation_.sources) sources.push_back(read(*source));
      step.result = constant.derivation_.compute(sources);
    }
    return --step.readers == 0 ? std::exchange(step.result, {}) : step.result;
  }

 private:
  struct Step {
    size_t readers = 0;
    Bytes result;
  };

  std::map<const Constant*, Step> steps_;
};

Constant::Constant(Bytes bytes, std::string origin) : bytes_(std::move(bytes)), has_origin_(!origin.empty()) {
  derivation_.name = std::move(origin);
}

Constant::Constant(std::function<Bytes()> compute, std::string origin) : Constant(Bytes(), std::move(origin)) {
  derivation_.compute = [compute = std::move(compute)](std::span<const Bytes> /*sources*/) { return compute(); };
}

Constant::Constant(const PackedArray& packed, size_t count, std::string origin) : Constant(Bytes(), std::move(origin)) {
  packed_ = packed;
  derivation_.compute = [packed, count](std::span<const Bytes> /*sources*/) { return packed.unpack(count); };
}

Constant::Constant(Derivation derivation) : derivation_(std::move(derivation)) {
  for (const auto& source : derivation_.sources) {
    depth_ = std::max(depth_, source->depth_ + derivation_.cost);
    has_origin_ |= source->has_origin_;
  }
}

Bytes Constant::bytes() const {
  if (!is_deferred() || bytes_) return bytes_;
  Evaluation evaluation;
  evaluation.count_reader(*this);
  return evaluation.read(*this);
}

const Bytes& Constant::kept_bytes() const { return bytes_ = bytes(); }

// The first character of what is digested tells the three kinds of name apart.
const std::string& Constant::identity() const {
  if (!identity_.empty()) return identity_;
  if (derivation_.name.empty()) {
    const Bytes data = bytes();
    charge_work(static_cast<double>(data.size()));
    return identity_ = sha256("b" + sha256(data.view()));
  }
  std::string name =
      derivation_.sources.empty() ? "o" + derivation_.name : text("d", derivation_.name.size(), " ", derivation_.name);
  for (const auto& source : derivation_.sources) name += source->identity();
  return identity_ = sha256(name);
}

}  // namespace tensorlane
