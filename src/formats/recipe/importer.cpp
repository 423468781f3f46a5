#include "formats/recipe/importer.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "formats/recipe/layer_calls.h"
#include "formats/recipe/method.h"
#include "passes/quantization_fusion.h"
#include "passes/rewrite.h"
#include "passes/transposition.h"

namespace tensorlane::recipe {
namespace {

constexpr size_t kHeaderSize = 8;

// Of an input or a constant. A layer's weight may have a type that WebNN lacks.
TensorType declared_type(const MethodCall& call) {
  const TensorType type{call.data_type("dataType"), call.integers("shape")};
  return call.flag("isWeight") ? type : checked_type(type.dtype(), type.shape);
}

// The sizes that vary are -1. Only calls that name no size of their own can follow such an input.
Shape pattern_of(const MethodCall& input) {
  Shape pattern = input.integers("shape");
  if (input.find("varies") == nullptr) return pattern;
  for (const int64_t axis : input.integers("varies")) pattern[resolve_axis(axis, pattern.size())] = -1;
  return pattern;
}

Values apply_call(Builder& b, std::string_view method, const JsonValue& arguments, std::vector<Operand> operands) {
  if (is_layer_call(method)) return {apply_layer_call(b, method, arguments, operands)};
  return find_method(method).apply(b, arguments, std::move(operands));
}

Bytes part_of(const Bytes& bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) invalid("the graph's data is cut off");
  return bytes.slice(offset, size);
}

class RecipeImporter : public Importer {
 public:
  explicit RecipeImporter(const Bytes& file) {
    const size_t length = file.as<uint32_t>()[0];
    recipe_ = JsonValue::parse(part_of(file, kHeaderSize, length).view());
    const size_t start = (kHeaderSize + length + Bytes::kAlignment - 1) / Bytes::kAlignment * Bytes::kAlignment;
    data_ = part_of(file, start, file.size() - start);

    Function& function = program_.functions.emplace_back();
    Signature& signature = program_.signatures.emplace_back();
    if (recipe_.at("calls").items().size() > 4 * kMaxOperators)
      fail(ErrorCode::kLimitExceeded, "The graph is over the limit of ", 4 * kMaxOperators, " calls");
    for (const JsonValue& input : recipe_.at("inputs").items()) {
      const MethodCall call(recipe_.at("calls").item(input.item(1).integer()).at("arguments"), {});
      signature.inputs.push_back(
          {input.item(0).string(), signature.inputs.size(), declared_type(call), pattern_of(call)});
      function.inputs.push_back(function.inputs.size());
    }
    for (const JsonValue& output : recipe_.at("outputs").items()) {
      const TensorType type{dtype_named(output.item(3).string()), {}};
      signature.outputs.push_back({output.item(0).string(), signature.outputs.size(), type, {}});
      function.outputs.push_back(function.inputs.size() + function.outputs.size());
    }
    function.constants.resize(function.inputs.size() + function.outputs.size());
    function.instructions.push_back({function.inputs, function.outputs});
  }

  const Program& program() const override { return program_; }

  std::string label(size_t /*function*/, size_t /*instruction*/) const override { return "The graph"; }

  // The whole graph is one instruction, since its passes look across calls.
  void lower(size_t /*function*/, size_t /*instruction*/, Scope& scope) const override {
    const Function& function = program_.functions[0];
    Values inputs;
    for (const Slot slot : function.inputs) inputs.push_back(scope.get(slot));
    Builder& b = scope.builder();
    const Graph graph = sink_transposes(fuse_quantization(build(inputs, b.evaluator()), b.evaluator()), b.evaluator());
    const Values outputs = replay(b, graph, inputs, copy_node);
    for (size_t i = 0; i < outputs.size(); ++i) scope.set(function.outputs[i], outputs[i]);
  }

 private:
  Graph build(const Values& inputs, Evaluator evaluator) const {
    Builder b(evaluator);
    b.keep_quantized_constants();
    const std::span calls = recipe_.at("calls").items();
    std::vector<Values> results(calls.size());
    const auto find = [&](const JsonValue& reference) {
      const Values& made = results[checked_index(reference.item(1).integer(), std::ssize(results))];
      return made[checked_index(reference.item(2).integer(), std::ssize(made))];
    };
    for (size_t i = 0; i < inputs.size(); ++i)
      results[recipe_.at("inputs").items()[i].item(1).integer()] = {b.input(inputs[i].type())};
    for (size_t i = 0; i < calls.size(); ++i) {
      if (calls[i].is_null() || !results[i].empty()) continue;
      const std::string& method = calls[i].at("method").string();
      const std::string& given = calls[i].at("label").string();
      const std::string label = text("#", i, " ", method, given.empty() ? "" : text(" ", quote(given)));
      std::vector<Operand> operands;
      for (const JsonValue& operand : calls[i].at("operands").items())
        operands.push_back({operand.item(0).string(), find(operand)});
      b.set_label(label);
      located(label, [&] {
        const JsonValue& arguments = calls[i].at("arguments");
        results[i] = method == "constant" ? Values{constant(b, {arguments, {}}, i)}
                                          : apply_call(b, method, arguments, std::move(operands));
      });
    }
    Values outputs;
    for (const JsonValue& output : recipe_.at("outputs").items()) outputs.push_back(find(output));
    return std::move(b).finish(outputs);
  }

  Value constant(Builder& b, const MethodCall& call, size_t index) const {
    const TensorType type = declared_type(call);
    if (call.find("offset") == nullptr) return b.constant(call.scalar("value", type.dtype(), 0));
    if (call.integer("offset") % Bytes::kAlignment != 0) invalid("the data is not aligned");
    const Bytes bytes = part_of(data_, call.integer("offset"), type.byte_size());
    return b.constant(ConstantTensor{type, std::make_shared<const Constant>(bytes, text("constant ", index))});
  }

  JsonValue recipe_;
  Bytes data_;
  Program program_;
};

}  // namespace

bool is_recipe(const Bytes& file) { return file.size() >= kHeaderSize && file.view().substr(4, 4) == "TLGR"; }

std::unique_ptr<Importer> make_importer(const Bytes& file) { return std::make_unique<RecipeImporter>(file); }

Json check_call(std::string_view call) {
  const JsonValue json = JsonValue::parse(call);
  const std::string& method = json.at("method").string();
  // Without an evaluator and without constants, this only works out types.
  Builder b;
  std::vector<Operand> operands;
  for (const JsonValue& operand : json.at("operands").items()) {
    operands.push_back(
        {operand.item(0).string(), b.input({dtype_named(operand.item(1).string()), operand.item(2).integers()})});
  }
  const Values results = method == "input" || method == "constant"
                             ? Values{b.input(declared_type({json.at("arguments"), {}}))}
                             : apply_call(b, method, json.at("arguments"), std::move(operands));
  Json descriptors = Json::array();
  for (const Value result : results)
    descriptors.push(Json::object({{"dataType", name_of(result.dtype())}, {"shape", result.shape()}}));
  return descriptors;
}

}  // namespace tensorlane::recipe
