#include "backends/reference/reference.h"

#include "backends/reference/kernels.h"
#include "base/error.h"

namespace tensorlane::reference {
namespace {

class Interpreter : public Executable {
 public:
  explicit Interpreter(const Graph& graph) : graph_(graph), last_reader_(graph.values.size()) {
    for (const Node& node : graph.nodes) {
      for (const Value input : node.inputs) last_reader_[input.id()] = &node;
    }
    for (const Value output : graph.outputs) last_reader_[output.id()] = nullptr;
  }

  std::vector<Tensor> run(std::span<const Tensor> inputs) override {
    std::vector<Bytes> data(graph_.values.size());
    for (size_t i = 0; i < inputs.size(); ++i) data[graph_.inputs[i].id()] = inputs[i].bytes;
    const auto tensors_of = [&](const Values& values) {
      std::vector<Tensor> tensors;
      for (const Value value : values) {
        tensors.push_back(value.is_constant() ? value.constant().tensor() : Tensor{value.type(), data[value.id()]});
      }
      return tensors;
    };
    for (const Node& node : graph_.nodes) {
      for (const Value output : node.outputs) data[output.id()] = Bytes::uninitialized(output.type().byte_size());
      try {
        evaluate(node.op, node.bounds, tensors_of(node.inputs), tensors_of(node.outputs));
      } catch (Error& error) {
        error.locate(node.label);
        throw;
      }
      for (const Value input : node.inputs) {
        if (last_reader_[input.id()] == &node) data[input.id()] = {};
      }
    }
    return tensors_of(graph_.outputs);
  }

 private:
  const Graph& graph_;
  std::vector<const Node*> last_reader_;
};

class ReferenceBackend : public Backend {
 public:
  std::unique_ptr<Executable> compile(const Graph& graph) override { return std::make_unique<Interpreter>(graph); }
};

}  // namespace

void evaluate(const Op& op, Bounds bounds, std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  std::visit([&](const auto& kind) { compute(kind, {inputs, outputs, bounds}); }, op);
}

std::unique_ptr<Backend> make_backend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace tensorlane::reference
