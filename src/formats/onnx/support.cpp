#include "formats/onnx/support.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/budget.h"

namespace tensorlane::onnx {
namespace {

bool is_plain(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' || c == '_';
}

// These give no instruction, since the converter resolves them.
bool is_resolved(const proto::OperatorName& op) {
  constexpr std::array kTypes{"Constant", "Identity",           "MemcpyFromHost",    "MemcpyToHost",
                              "Optional", "OptionalGetElement", "OptionalHasElement"};
  return op.domain.empty() && std::ranges::find(kTypes, op.type) != kTypes.end();
}

std::string reason_for_domain(std::string_view domain) {
  if (domain == "ai.onnx.ml") return "classical machine learning is not supported";
  if (domain.ends_with(".training")) return "training is not supported";
  if (domain == "com.microsoft.nchwc")
    return "onnxruntime optimized the model for one kind of CPU. Use the original, or optimize it at the extended "
           "level";
  return domain.empty() || domain == kMicrosoft || domain.starts_with("ai.onnx.preview") ? "" : "a custom operator";
}

}  // namespace

std::string name_of(const proto::OperatorName& op) {
  const std::string name = text(op.domain, op.domain.empty() ? "" : ".", op.type);
  charge_work(static_cast<double>(name.size()));
  return !name.empty() && std::ranges::all_of(name, is_plain) ? name : quote(name);
}

// A node need not have a name, but its first output does. A label is made for each node, so it is kept short.
std::string label_of(const proto::Node& node) {
  constexpr size_t kLongestName = 200;
  const std::string_view name = node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
  return text(name_of(node.op), " ", quote(name.substr(0, kLongestName)));
}

int64_t opset_of(std::string_view domain, const proto::Opsets& opsets, const proto::Model& model) {
  for (const proto::Opsets* each : {&opsets, &model.opsets}) {
    if (const auto found = each->find(domain); found != each->end()) return found->second;
  }
  return 0;
}

const proto::Function* find_function(const proto::Model& model, const proto::Node& node) {
  const auto found = model.functions.find(node.op);
  const bool is_ours = find_lowering(node.op.domain, node.op.type) != nullptr || is_resolved(node.op);
  return found == model.functions.end() || is_ours ? nullptr : &found->second;
}

std::optional<std::string> objection_to(const proto::Node& node, int64_t opset) {
  const Lowering* lowering = find_lowering(node.op.domain, node.op.type);
  if (lowering == nullptr && !is_resolved(node.op)) return reason_for_domain(node.op.domain);
  if (node.op.domain.empty()) {
    if (opset >= kOldestOpset && opset <= kNewestOpset) return std::nullopt;
    return text("its opset is ", opset, ". Convert the model to one from ", kOldestOpset, " to ", kNewestOpset,
                " with onnx.version_converter");
  }
  if (opset > 1) return text("version ", opset, " of its domain is not supported");
  for (size_t i = lowering->most_inputs; i < node.inputs.size() && lowering->most_inputs != kVariadic; ++i) {
    if (!node.inputs[i].empty()) return text("its input ", i, " is not supported");
  }
  const std::string known = text(" ", lowering->known_attributes, " ");
  for (const proto::Attribute& attribute : node.attributes) {
    if (known.find(text(" ", attribute.name, " ")) == std::string::npos)
      return text("its attribute ", quote(attribute.name), " is not supported");
  }
  return std::nullopt;
}

std::map<std::string, OperatorUse> count_operators(const proto::Model& model) {
  std::map<std::string, OperatorUse> uses;
  std::set<const proto::Function*> called;
  std::vector<std::pair<const proto::Graph*, const proto::Opsets*>> waiting{{&model.graph, &model.opsets}};
  while (!waiting.empty()) {
    const auto [graph, opsets] = waiting.back();
    waiting.pop_back();
    for (const proto::Node& node : graph->nodes) {
      for (const proto::Attribute& attribute : node.attributes) {
        if (attribute.graph) waiting.emplace_back(attribute.graph.get(), opsets);
      }
      if (const proto::Function* function = find_function(model, node)) {
        if (called.insert(function).second) waiting.emplace_back(&function->body, &function->opsets);
        continue;
      }
      OperatorUse& use = uses[name_of(node.op)];
      ++use.count;
      if (!use.objection) use.objection = objection_to(node, opset_of(node.op.domain, *opsets, model));
    }
  }
  return uses;
}

void require_supported_operators(const proto::Model& model) {
  std::string list;
  for (const auto& [name, use] : count_operators(model)) {
    if (!use.objection) continue;
    const std::string& reason = *use.objection;
    list +=
        text("\n  ", name, use.count > 1 ? text(" (", use.count, " times)") : "", reason.empty() ? "" : ": ", reason);
  }
  if (!list.empty()) unsupported("This model has operators that Tensorlane does not support:", list);
}

}  // namespace tensorlane::onnx
