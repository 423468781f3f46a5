#include "export/tosa/export.h"

#include <algorithm>

#include "backends/reference/reference.h"
#include "export/tosa/magnitudes.h"
#include "export/tosa/site.h"
#include "export/tosa/trace.h"
#include "graph/composite.h"
#include "passes/float_expansion.h"

namespace tensorlane::tosa {
namespace {

// A loop is unrolled, and the file grows with it.
constexpr uint64_t kMostUnrolledNodes = 1 << 16;

// Whether the node suits `compute`: it does not mix quantized and float operands, and any float is float32.
bool is_uniform(const Node& node) {
  if (const auto* resize = node.as<Resize>(); resize != nullptr && !resize->linear) return true;
  const auto fits = [&](Value value) {
    if (!value.element().is_real()) return true;
    return node.inputs[0].element().is_quantized() ? value.element().is_quantized() : value.dtype() == DType::kFloat32;
  };
  return std::ranges::all_of(node.inputs, fits) && fits(node.output());
}

// Translates one graph, and holds the term of each of its values.
class Translation {
 public:
  Translation(Writer& w, const Graph& graph) : w_(w), graph_(graph), terms_(graph.values.size()) {}

  void set(Value value, Term term) { terms_[value.id()] = term; }

  // Gives a value's term. A value that has none because of an obstacle gets a placeholder.
  Term get(Value value) {
    Term& term = terms_[value.id()];
    if (!term)
      term = value.is_constant() ? constant(w_, value.constant().tensor())
                                 : w_.input(type_of(value.dtype()), value.shape());
    return term;
  }

  void add(const Node& node) {
    if (const auto* scan = node.as<Scan>()) return unroll(*scan, node);
    if (as_composite(node.op) != nullptr) return expand(node);
    const Site site{w_, node, [this](Value value) { return get(value); }};
    type_of(node.output().dtype());
    const Term result = std::visit(
        [&](const auto& kind) -> Term {
          if constexpr (requires { compute(kind, site); }) {
            return is_uniform(node) ? compute(kind, site) : Term();
          } else if constexpr (requires { translate(kind, site); }) {
            return translate(kind, site);
          } else {
            unsupported("it has no translation to TOSA's operators");
          }
        },
        node.op);
    set(node.output(), result ? result : in_float(node));
  }

  Terms run(const Terms& inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) set(graph_.inputs[i], inputs[i]);
    for (const Node& node : graph_.nodes) add(node);
    Terms outputs;
    for (const Value output : graph_.outputs) outputs.push_back(get(output));
    return outputs;
  }

 private:
  void expand(const Node& node) {
    Terms inputs;
    for (const Value input : node.inputs) inputs.push_back(get(input));
    const Graph graph = decompose(node);
    set(node.output(), Translation(w_, graph).run(inputs)[0]);
  }

  Term in_float(const Node& node) {
    if (reference::is_approximated(node.op, node.inputs[0].type(), node.output().type()))
      unsupported("TOSA cannot round this as TFLite does for ", node.inputs[0].dtype());
    Builder b(reference::evaluate);
    Values operands;
    Terms inputs;
    for (const Value value : node.inputs) {
      type_of(value.dtype());
      operands.push_back(value.is_constant() ? b.constant(value.constant()) : b.input(value.type()));
      if (!value.is_constant()) inputs.push_back(get(value));
    }
    const Values results = expand_to_float(b, node, operands);
    const Graph expanded = std::move(b).finish(results);
    return Translation(w_, expanded).run(inputs)[0];
  }

  void unroll(const Scan& scan, const Node& node) {
    const int64_t steps = node.inputs[0].dim(0);
    if (static_cast<uint64_t>(steps) * scan.body->nodes.size() > kMostUnrolledNodes)
      unsupported("its ", steps, " steps are too many to unroll");
    Terms arguments;
    for (const Value input : node.inputs) arguments.push_back(get(input));
    Translation body(w_, *scan.body);
    Terms results;
    std::vector<Terms> stacks(scan.stacks);
    for (int64_t step = 0; step < steps; ++step) {
      for (size_t i = 0; i < scan.sequences; ++i)
        arguments[i] = reshape(slice_axis(get(node.inputs[i]), 0, step, 1), scan.body->inputs[i].shape());
      results = body.run(arguments);
      for (size_t i = 0; i < results.size(); ++i) {
        if (i < stacks.size()) {
          stacks[i].push_back(reshape(results[i], joined({1}, results[i].shape())));
        } else {
          arguments[scan.sequences + i - stacks.size()] = results[i];
        }
      }
    }
    for (size_t i = 0; i < results.size(); ++i)
      set(node.outputs[i], i < stacks.size() ? concat(stacks[i], 0) : results[i]);
  }

  Writer& w_;
  const Graph& graph_;
  Terms terms_;
};

}  // namespace

Export export_signature(const Importer& importer, const Signature& signature, const std::vector<Shape>& shapes,
                        bool declares_types) {
  Export result;
  Obstacles& obstacles = result.obstacles;
  const Graph graph = trace(importer, signature, shapes, declares_types, obstacles);
  Writer w;
  Translation translation(w, graph);
  std::vector<NamedTerm> inputs;
  std::vector<NamedTerm> outputs;
  for (const Port& port : signature.inputs) {
    const Value value = graph.inputs[inputs.size()];
    Term& term = inputs.emplace_back(port.name).term;
    obstacles.attempt(text("input ", quote(port.name)), [&] {
      term = translation.get(value);
      translation.set(value, from_port(term, value.dtype()));
    });
  }
  Magnitudes magnitudes(graph);
  for (const Node& node : graph.nodes) {
    obstacles.attempt(node.label, [&] {
      magnitudes.check(node);
      translation.add(node);
    });
  }
  for (const Port& port : signature.outputs) {
    const Value value = graph.outputs[outputs.size()];
    Term& term = outputs.emplace_back(port.name).term;
    obstacles.attempt(text("output ", quote(port.name)),
                      [&] { term = to_port(translation.get(value), value.dtype()); });
  }
  if (obstacles.empty()) result.file = std::move(w).finish(inputs, outputs);
  return result;
}

}  // namespace tensorlane::tosa
