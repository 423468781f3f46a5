#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/packed_array.h"
#include "graph/tensor.h"

namespace tensorlane {

struct BlockQuantized;

// The data of a weight. Large data that is derived from what a file stores is deferred: it is computed for whoever
// reads it and lasts only while they hold it, so a model holds only its file and its packed weights.
class Constant {
 public:
  // How deferred data is computed from other constants.
  struct Derivation {
    // Equal names mean equal results from equal sources.
    std::string name;
    std::vector<std::shared_ptr<const Constant>> sources;
    std::function<Bytes(std::span<const Bytes> sources)> compute;
    // What this step adds to `depth`.
    int cost = 1;
    // If this is not null, it has the same numbers in a form that kernels can read without computing them all.
    std::shared_ptr<const BlockQuantized> blocks{};
  };

  // `origin` names the data uniquely within a model. Without one, the data is named by its digest.
  explicit Constant(Bytes bytes, std::string origin = {});
  Constant(std::function<Bytes()> compute, std::string origin);
  Constant(const PackedArray& packed, size_t count, std::string origin);
  explicit Constant(Derivation derivation);

  // A source that several steps of the derivation share is computed once.
  Bytes bytes() const;
  // The same, but deferred data then lasts as long as this constant. It is for a reader that comes back on every run.
  const Bytes& kept_bytes() const;
  bool is_deferred() const { return static_cast<bool>(derivation_.compute); }
  // The cost of the longest chain of computations that gives the data.
  int depth() const { return depth_; }
  // Whether the data has an origin, or derives from data that has.
  bool has_origin() const { return has_origin_; }

  // The stored form of a constant that was made from one, and otherwise null.
  const PackedArray* packed() const { return packed_.bytes ? &packed_ : nullptr; }
  // The data where it lies, if it is deferred only because it is misaligned. It serves a reader that copies bytes.
  Bytes misaligned_bytes() const { return packed_.bits >= 8 && packed_.run == 0 ? packed_.bytes : Bytes(); }
  const std::shared_ptr<const BlockQuantized>& blocks() const { return derivation_.blocks; }

  // A digest. Within a model, equal identities mean equal data, however often the constant was lowered.
  const std::string& identity() const;

 private:
  class Evaluation;

  // Deferred data is here only once it is kept.
  mutable Bytes bytes_;
  PackedArray packed_;
  // If the derivation has no sources, its name is the origin.
  Derivation derivation_;
  int depth_ = 0;
  bool has_origin_ = false;
  mutable std::string identity_;
};

struct ConstantTensor {
  TensorType type;
  std::shared_ptr<const Constant> data;

  Tensor tensor() const { return {type, data->bytes()}; }
  explicit operator bool() const { return data != nullptr; }
};

}  // namespace tensorlane
