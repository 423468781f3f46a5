#include "formats/recipe/importer.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "formats/recipe/layer_calls.h"
#include "formats/recipe/method.h"
#include "recipe_generated.h"

namespace tensorlane::recipe {
namespace {

using flatbuffers::GetStringView;

// The type of an input or a constant. A layer's weight may have a type that WebNN lacks.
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

Values apply_call(Builder& b, std::string_view method, const fb::Arguments& arguments, std::vector<Operand> operands) {
  if (is_layer_call(method)) return {apply_layer_call(b, method, arguments, operands)};
  return find_method(method).apply(b, arguments, std::move(operands));
}

Bytes part_of(const Bytes& bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) malformed("the graph's data is cut off");
  return bytes.slice(offset, size);
}

const fb::Recipe& verified(const Bytes& file) {
  // The constants may take the file beyond the size that a FlatBuffer can have.
  const size_t size = std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  // A table takes four bytes at least, unless it is shared.
  const flatbuffers::Verifier::Options options{.max_tables = static_cast<flatbuffers::uoffset_t>(size / 4)};
  flatbuffers::Verifier verifier(file.as<uint8_t>().data(), size, options);
  if (!fb::VerifyRecipeBuffer(verifier)) malformed("The graph's recipe is damaged");
  return *fb::GetRecipe(file.data());
}

const fb::Call& call_at(const fb::Recipe& recipe, uint32_t index) {
  return *recipe.calls()->Get(checked_index(index, recipe.calls()->size()));
}

class RecipeImporter : public Importer {
 public:
  explicit RecipeImporter(Bytes file) : file_(std::move(file)), recipe_(verified(file_)) {
    const auto data_size = static_cast<uint64_t>(recipe_.data_size());
    data_ = part_of(file_, file_.size() - data_size, data_size);
    Function& function = program_.functions.emplace_back();
    Signature& signature = program_.signatures.emplace_back();
    if (recipe_.calls()->size() > 4 * kMaxOperators)
      fail(ErrorCode::kLimitExceeded, "The graph is over the limit of ", 4 * kMaxOperators, " calls");
    for (const fb::Operand* input : *recipe_.inputs()) {
      const MethodCall call(*call_at(recipe_, input->call()).arguments(), {});
      signature.inputs.push_back(
          {flatbuffers::GetString(input->name()), signature.inputs.size(), declared_type(call), pattern_of(call)});
      function.inputs.push_back(function.inputs.size());
    }
    for (const fb::Operand* output : *recipe_.outputs()) {
      const TensorType type{dtype_named(GetStringView(output->data_type())), {}};
      signature.outputs.push_back({flatbuffers::GetString(output->name()), signature.outputs.size(), type, {}});
      function.outputs.push_back(function.inputs.size() + function.outputs.size());
    }
    function.constants.resize(function.inputs.size() + function.outputs.size());
    function.instructions.push_back({function.inputs, function.outputs});
  }

  const Program& program() const override { return program_; }

  std::string label(size_t /*function*/, size_t /*instruction*/) const override { return "The graph"; }

  // The whole graph is one instruction, since no call needs the data of another.
  void lower(size_t /*function*/, size_t /*instruction*/, Scope& scope) const override {
    const Function& function = program_.functions[0];
    Values inputs;
    for (const Slot slot : function.inputs) inputs.push_back(scope.get(slot));
    const Values outputs = build(scope.builder(), inputs);
    for (size_t i = 0; i < outputs.size(); ++i) scope.set(function.outputs[i], outputs[i]);
  }

 private:
  Values build(Builder& b, const Values& inputs) const {
    std::vector<Values> results(recipe_.calls()->size());
    const auto find = [&](const fb::Operand& operand) {
      const Values& made = results[checked_index(operand.call(), std::ssize(results))];
      return made[checked_index(operand.result(), std::ssize(made))];
    };
    for (size_t i = 0; i < inputs.size(); ++i) results[recipe_.inputs()->Get(i)->call()] = {inputs[i]};
    for (size_t i = 0; i < results.size(); ++i) {
      const fb::Call& call = call_at(recipe_, i);
      const std::string_view method = GetStringView(call.method());
      if (method.empty() || !results[i].empty()) continue;
      const std::string_view given = GetStringView(call.label());
      const std::string label = text("#", i, " ", method, given.empty() ? "" : text(" ", quote(given)));
      std::vector<Operand> operands;
      for (const fb::Operand* operand : *call.operands())
        operands.push_back({GetStringView(operand->name()), find(*operand)});
      b.set_label(label);
      located(label, [&] {
        results[i] = method == "constant" ? Values{constant(b, call, i)}
                                          : apply_call(b, method, *call.arguments(), std::move(operands));
      });
    }
    Values outputs;
    for (const fb::Operand* output : *recipe_.outputs()) outputs.push_back(find(*output));
    return outputs;
  }

  Value constant(Builder& b, const fb::Call& stored, size_t index) const {
    const MethodCall call(*stored.arguments(), {});
    const TensorType type = declared_type(call);
    if (stored.data_offset() < 0) return b.constant(call.scalar("value", type.dtype(), 0));
    // WebNN's constants have two 4-bit integers in a byte. A layer's weight is a Tensor, which has one.
    const bool is_packed = (types(type.dtype()) & kNibbles) != 0 && !call.flag("isWeight");
    const Bytes bytes = part_of(data_, stored.data_offset(), is_packed ? (type.byte_size() + 1) / 2 : type.byte_size());
    if ((bytes.data() - file_.data()) % Bytes::kAlignment != 0) malformed("the data is not aligned");
    const std::string origin = text("constant ", index);
    if (!is_packed) return b.constant(ConstantTensor{type, std::make_shared<const Constant>(bytes, origin)});
    const PackedArray nibbles = PackedArray::of_nibbles(bytes, type.dtype() == DType::kInt4);
    return b.constant(ConstantTensor{type, std::make_shared<const Constant>(nibbles, type.count(), origin)});
  }

  Bytes file_;
  const fb::Recipe& recipe_;
  Bytes data_;
  Program program_;
};

}  // namespace

bool is_recipe(const Bytes& file) { return file.size() >= 8 && fb::RecipeBufferHasIdentifier(file.data()); }

std::unique_ptr<Importer> make_importer(Bytes file) { return std::make_unique<RecipeImporter>(std::move(file)); }

Json check_call(const Bytes& recipe) {
  const fb::Call& call = call_at(verified(recipe), 0);
  const std::string_view method = GetStringView(call.method());
  // Without an evaluator and without constants, this only works out types.
  Builder b;
  std::vector<Operand> operands;
  for (const fb::Operand* operand : *call.operands()) {
    TensorType type{dtype_named(GetStringView(operand->data_type())), {}};
    if (operand->shape() == nullptr) malformed("an operand has no shape");
    for (const uint32_t size : *operand->shape()) type.shape.push_back(size);
    operands.push_back({GetStringView(operand->name()), b.input(type)});
  }
  const Values results = method == "input" || method == "constant"
                             ? Values{b.input(declared_type({*call.arguments(), {}}))}
                             : apply_call(b, method, *call.arguments(), std::move(operands));
  Json descriptors = Json::array();
  for (const Value result : results)
    descriptors.push(Json::object({{"dataType", name_of(result.dtype())}, {"shape", result.shape()}}));
  return descriptors;
}

}  // namespace tensorlane::recipe
