#include "backends/reference/reference.h"

#include "backends/reference/kernels.h"
#include "base/budget.h"
#include "base/error.h"
#include "graph/block_quantized.h"
#include "graph/composite.h"
#include "graph/work.h"

namespace tensorlane::reference {
namespace {

class Interpreter : public Executable {
 public:
  Interpreter(const Graph& graph, Evaluator evaluator)
      : graph_(graph), evaluator_(evaluator), last_reader_(graph.values.size()) {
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
        if (const auto gather = block_gather_kernel(node.op, node.inputs)) {
          gather(tensors_of({node.inputs[1]}), tensors_of(node.outputs));
        } else {
          evaluator_(node.op, node.bounds, tensors_of(node.inputs), tensors_of(node.outputs));
        }
      } catch (Error& error) {
        if (!node.label.empty()) error.locate(node.label);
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
  Evaluator evaluator_;
  std::vector<const Node*> last_reader_;
};

class ReferenceBackend : public Backend {
 public:
  explicit ReferenceBackend(Evaluator evaluator) : evaluator_(evaluator) {}

  std::unique_ptr<Executable> compile(const Graph& graph) override {
    return std::make_unique<Interpreter>(graph, evaluator_);
  }

 private:
  Evaluator evaluator_;
};

void run_decomposed(const Op& op, Tensors inputs, const Tensor& output) {
  Builder b;
  Node node{op, {}, {b.input(output.type)}, {}, {}};
  for (const Tensor& input : inputs) node.inputs.push_back(b.input(input.type));
  const Graph graph = decompose(node);
  Interpreter interpreter(graph, evaluate);
  std::ranges::copy(interpreter.run(inputs)[0].bytes.as<std::byte>(), output.bytes.data());
}

}  // namespace

void compute(const Scan& scan, const KernelCall& call) {
  Interpreter body(*scan.body, evaluate);
  std::vector<Tensor> arguments(call.inputs.begin(), call.inputs.end());
  const size_t steps = call.input().shape()[0];
  charge_work(static_cast<double>(steps) * plain_work_of_step(*scan.body));
  for (size_t step = 0; step < steps; ++step) {
    for (size_t i = 0; i < scan.sequences; ++i) {
      const size_t size = call.inputs[i].bytes.size() / steps;
      arguments[i].bytes = call.inputs[i].bytes.slice(step * size, size);
    }
    const std::vector<Tensor> results = body.run(arguments);
    for (size_t i = 0; i < results.size(); ++i) {
      const Bytes& bytes = results[i].bytes;
      const bool is_item = i < scan.stacks;
      if (!is_item) arguments[scan.sequences + i - scan.stacks] = results[i];
      if (is_item || step + 1 == steps)
        std::ranges::copy(bytes.as<std::byte>(), call.outputs[i].bytes.data() + (is_item ? step * bytes.size() : 0));
    }
  }
}

void evaluate(const Op& op, Bounds bounds, std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  if (!inputs.empty() && is_approximated(op, inputs[0].type, outputs[0].type))
    return approximate(op, {inputs, outputs, bounds});
  if (as_composite(op) != nullptr) return run_decomposed(op, inputs, outputs[0]);
  const KernelCall call{inputs, outputs, bounds};
  std::visit(
      [&](const auto& kind) {
        if constexpr (requires { compute(kind, call); }) {
          compute(kind, call);
        } else {
          move_elements(op, call);
        }
      },
      op);
}

std::unique_ptr<Backend> make_backend(Evaluator evaluator) { return std::make_unique<ReferenceBackend>(evaluator); }

}  // namespace tensorlane::reference
