#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "graph/tensor.h"

namespace tensorlane {

// The data of a weight. Data that is widened or transposed from what a file stores is deferred:
// it lasts only while a reader holds it, so a model holds only its file and its packed weights.
class Constant {
 public:
  // `origin` names the data uniquely within a model. Without one, the data is its own name.
  explicit Constant(Bytes bytes, std::string origin = {}) : bytes_(std::move(bytes)), origin_(std::move(origin)) {}
  Constant(std::function<Bytes()> compute, std::string origin, int depth = 1)
      : compute_(std::move(compute)), origin_(std::move(origin)), depth_(depth) {}

  Bytes bytes() const { return compute_ ? compute_() : bytes_; }
  bool is_deferred() const { return static_cast<bool>(compute_); }
  // How many computations it takes, each on the result of the last.
  int depth() const { return depth_; }
  bool has_origin() const { return !origin_.empty(); }

  // Equal identities mean equal data, however often the constant was lowered.
  std::string identity() const;

 private:
  Bytes bytes_;
  std::function<Bytes()> compute_;
  std::string origin_;
  int depth_ = 0;
};

struct ConstantTensor {
  TensorType type;
  std::shared_ptr<const Constant> data;

  Tensor tensor() const { return {type, data->bytes()}; }
  explicit operator bool() const { return data != nullptr; }
};

}  // namespace tensorlane
