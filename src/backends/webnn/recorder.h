#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "backends/webnn/plan.h"

namespace tensorlane::webnn {

// The result of a recorded call.
struct Operand {
  size_t call;
  DType dtype;
  size_t rank;

  Json json() const { return Json::object({{"$operand", call}}); }
};

// Records calls, and checks each operand against the context's limits. It throws `unsupported` for what fails.
class Recorder {
 public:
  struct Named {
    // The operand's key in the limits.
    std::string_view name;
    Operand operand;
  };

  Recorder(const Graph& graph, const Limits& limits);

  bool channels_first() const { return limits_.prefers_channels_first; }
  Operand get(Value value);
  void set(Value value, Operand operand) { operands_[value.id()] = operand; }

  // Throws if one of the node's tensors has more bytes than the context allows.
  void check_sizes(const Node& node) const;

  Operand constant(const ConstantTensor& constant);
  // The arguments are the operands, then the rest. By default the result has the first operand's type and rank.
  Operand call(std::string_view method, std::initializer_list<Named> operands, std::initializer_list<Json> rest = {});
  // Checks an operand that is not an argument by itself, but goes into the options or into a list.
  Json checked(std::string_view method, const Named& named) const;
  Operand record(std::string_view method, const Json& arguments, DType dtype, size_t rank);

  // Binds the graph's outputs, and fills in the calls and constants.
  void finish(DevicePlan& plan);

 private:
  const Graph& graph_;
  const Limits& limits_;
  std::vector<std::optional<Operand>> operands_;
  // Each value's index among the graph's inputs, if it is one.
  std::vector<size_t> input_indices_;
  std::vector<Json> calls_;
  std::vector<std::shared_ptr<const Constant>> constants_;
  Json inputs_ = Json::array();
};

// Gives the name of the type in WebNN, which holds booleans as uint8.
std::string_view data_type_name(DType dtype);

}  // namespace tensorlane::webnn
