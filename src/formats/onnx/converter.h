// Turns a model's graphs into a program: names become slots, the model's own functions are inlined, and each subgraph
// becomes a function that takes the outer values which it reads as further inputs.
#pragma once

#include <map>
#include <vector>

#include "formats/onnx/operator.h"
#include "formats/onnx/tensors.h"

namespace tensorlane::onnx {

// What the importer keeps of a function, beside the program's own.
struct Listing {
  std::vector<Step> steps;
  // The name of each slot, for messages.
  proto::Names names;
};

// What a name stands for. A sequence has this slot and the next.
struct Binding {
  Slot slot = kOmitted;
  bool is_sequence = false;

  void append_to(std::vector<Slot>& slots) const {
    slots.push_back(slot);
    if (is_sequence) slots.push_back(slot + 1);
  }
};
using Bindings = std::vector<Binding>;

// The names of one graph, or of one call of one of the model's functions.
struct Block {
  // The function of the program that gets its instructions.
  size_t function;
  const proto::Opsets* opsets;
  // The attributes that a reference can name.
  const std::vector<NamedAttribute>* attributes;
  int depth = 0;
  // Only a subgraph has one.
  Block* outer = nullptr;
  // The slots of the outer block's function that are passed as the last inputs of this one's.
  std::vector<Slot> captures{};
  std::map<std::string_view, Binding> names{};
};

class Converter {
 public:
  Converter(const proto::Model& model, const TensorReader& tensors, Program& program, std::vector<Listing>& listings)
      : model_(model), tensors_(tensors), program_(program), listings_(listings) {}

  // Makes the model's graph function 0.
  void convert_model();

 private:
  size_t add_function();
  Block add_subgraph(Block& outer);
  Function& function_of(const Block& block) { return program_.functions[block.function]; }
  Binding add_slots(const Block& block, bool is_sequence, std::string_view name = {});
  Binding add_input(const Block& block, bool is_sequence = false);
  Binding add_constant(const Block& block, const ConstantTensor& constant);
  Binding add_constant(const Block& block, const TensorType& type, const Ints& values);
  void add_step(const Block& block, Step step);
  // Adds an instruction that the file does not have, on behalf of the node of `parent`.
  Binding add_helper(const Block& block, const Step& parent, const Lowering& lowering, const Bindings& inputs);
  Binding add_helper(const Block& block, const Step& parent, const char* type, const Bindings& inputs);

  Binding look_up(Block& block, std::string_view name);
  // The graph's inputs must be bound. Returns its outputs.
  Bindings convert_graph(Block& block, const proto::Graph& graph);
  void convert_node(Block& block, const proto::Node& node);
  Bindings convert_operator(Block& block, Step step, const Bindings& inputs);
  Bindings add_instruction(const Block& block, Step step, const Bindings& inputs);
  Bindings inline_function(const Block& caller, const proto::Function& function, const Step& step,
                           const Bindings& inputs);

  // converter_control.cpp has these.
  Bindings convert_if(Block& block, Step step, const Bindings& inputs);
  Bindings convert_loop(Block& block, Step step, const Bindings& inputs);
  Bindings convert_scan(Block& block, Step step, const Bindings& inputs);
  Bindings convert_sequence_map(Block& block, Step step, const Bindings& inputs);
  class LoopBody;

  const proto::Model& model_;
  const TensorReader& tensors_;
  Program& program_;
  std::vector<Listing>& listings_;
  size_t node_count_ = 0;
};

}  // namespace tensorlane::onnx
