#include "formats/recipe/layer_calls.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/error.h"
#include "formats/recipe/method.h"
#include "layers/encoders.h"
#include "layers/masks.h"

namespace tensorlane::recipe {
namespace {

using layers::Activation;
using layers::Weights;

// The defaults are PyTorch's.
constexpr double kEpsilon = 1e-5;
constexpr double kRmsEpsilon = std::numeric_limits<float>::epsilon();
constexpr double kBertEpsilon = 1e-12;

Activation activation_of(const MethodCall& call, Activation fallback = Activation::kRelu) {
  // These are in the order of Activation.
  const Choices names{"none", "relu", "gelu", "geluTanh", "silu", "sigmoid", "tanh"};
  if (call.find("activation") == nullptr) return fallback;
  return static_cast<Activation>(std::ranges::find(names, call.choice("activation", names)) - names.begin());
}

double epsilon_of(const MethodCall& call, double fallback) {
  const double epsilon = call.number("epsilon", fallback);
  if (epsilon < 0) invalid("epsilon cannot be ", epsilon);
  return epsilon;
}

layers::Rotary rotary_of(const MethodCall& call) {
  return {call.choice("pairing", {"half", "interleaved"}) == "interleaved", call.number("base", 10000),
          call.integer("offset", 0)};
}

layers::Attention attention_of(const MethodCall& call) {
  layers::Attention attention{call.integer("heads"), call.optional("mask"), {}};
  if (call.find("rotary") != nullptr) attention.rotary = rotary_of(call.dictionary("rotary"));
  return attention;
}

layers::Encoder encoder_of(const MethodCall& call) {
  const bool is_rms = call.choice("norm", {"layer", "rms"}) == "rms";
  return {attention_of(call), activation_of(call), is_rms ? NormOp::kRms : NormOp::kLayer,
          epsilon_of(call, is_rms ? kRmsEpsilon : kEpsilon)};
}

// Numbers tell the order of the linear layers, if the caller does not.
std::vector<Weights> linears_of(const MethodCall& call, const Weights& w) {
  std::vector<Weights> linears;
  if (call.find("names") != nullptr) {
    for (const std::string_view name : call.strings("names")) linears.push_back(w[name]);
  } else if (!w.is_empty()) {
    const std::string_view first = w.names().front();
    linears = w.numbered(first.substr(0, first.find_first_of("0123456789")));
  }
  if (linears.empty()) invalid("no weights are numbered, as \"0.weight\" or \"fc1.weight\" are. Give their `names`");
  return linears;
}

Value combine(Builder& b, const MethodCall& call, const Weights& /*w*/) {
  Value sum = layers::require_mask(call.operand("masks"));
  const Values masks = call.list("masks");
  for (const Value mask : std::span(masks).subspan(1)) sum = b.add(sum, layers::require_mask(mask));
  return sum;
}

struct LayerCall {
  const char* name;
  Value (*lower)(Builder& b, const MethodCall& call, const Weights& w);
};

constexpr auto kLayerCalls = std::to_array<LayerCall>({
    {"layers.linear",
     [](Builder& b, const MethodCall& call, const Weights& w) { return linear(b, call.operand("input"), w); }},
    {"layers.mlp",
     [](Builder& b, const MethodCall& call, const Weights& w) {
       return mlp(b, call.operand("input"), linears_of(call, w), activation_of(call));
     }},
    {"layers.convBlock",
     [](Builder& b, const MethodCall& call, const Weights& w) {
       return conv_block(b, call.operand("input"), w,
                         {call.integer("stride", 1), call.integer("padding", 0), call.integer("pool", 1),
                          activation_of(call), epsilon_of(call, kEpsilon)});
     }},
    {"layers.layerNorm",
     [](Builder& b, const MethodCall& call, const Weights& w) {
       return normalize(b, call.operand("input"), w, NormOp::kLayer, epsilon_of(call, kEpsilon));
     }},
    {"layers.rmsNorm",
     [](Builder& b, const MethodCall& call, const Weights& w) {
       return normalize(b, call.operand("input"), w, NormOp::kRms, epsilon_of(call, kRmsEpsilon));
     }},
    {"layers.feedForward",
     [](Builder& b, const MethodCall& call, const Weights& w) {
       return feed_forward(b, call.operand("input"), w, activation_of(call));
     }},
    {"layers.rotary", [](Builder& b, const MethodCall& call,
                         const Weights&) { return layers::rotate(b, call.operand("input"), rotary_of(call)); }},
    {"layers.selfAttention",
     [](Builder& b, const MethodCall& call, const Weights& w) {
       return self_attention(b, call.operand("input"), w, attention_of(call));
     }},
    {"layers.encoderBlock",
     [](Builder& b, const MethodCall& call, const Weights& w) {
       return encoder_block(b, call.operand("input"), w, encoder_of(call));
     }},
    {"layers.encoder", [](Builder& b, const MethodCall& call,
                          const Weights& w) { return encoder_stack(b, call.operand("input"), w, encoder_of(call)); }},
    {"layers.bertEncoder",
     [](Builder& b, const MethodCall& call, const Weights& w) {
       return bert_encoder(b, call.operand("input"), w,
                           {attention_of(call), activation_of(call, Activation::kGelu), NormOp::kLayer,
                            epsilon_of(call, kBertEpsilon)});
     }},
    {"masks.causal",
     [](Builder& b, const MethodCall& call, const Weights&) { return layers::causal_mask(b, call.integer("length")); }},
    {"masks.padding",
     [](Builder& b, const MethodCall& call, const Weights&) { return layers::padding_mask(b, call.operand("keep")); }},
    {"masks.lengths",
     [](Builder& b, const MethodCall& call,
        const Weights&) { return layers::lengths_mask(b, call.operand("lengths"), call.integer("length")); }},
    {"masks.allow", [](Builder& b, const MethodCall& call,
                       const Weights&) { return layers::allowing_mask(b, call.operand("allowed")); }},
    {"masks.additive",
     [](Builder& b, const MethodCall& call, const Weights&) { return layers::additive_mask(b, call.operand("bias")); }},
    {"masks.combine", combine},
});

}  // namespace

Value apply_layer_call(Builder& b, std::string_view name, const fb::Arguments& arguments,
                       const std::vector<Operand>& operands) {
  const auto found = std::ranges::find_if(kLayerCalls, [&](const LayerCall& each) { return each.name == name; });
  if (found == kLayerCalls.end()) invalid("there is no layer ", quote(name));
  layers::Checkpoint checkpoint;
  for (const Operand& operand : operands) {
    if (operand.name.starts_with(':')) checkpoint.add(operand.name.substr(1), operand.value);
  }
  const MethodCall call(arguments, operands);
  if (const Value x = call.optional("input"); x && x.dtype() != DType::kFloat32)
    invalid("the input must be float32, not ", x.dtype(), ". Cast it first");
  const Value y = found->lower(b, call, {checkpoint, std::string(call.string("prefix"))});
  checkpoint.require_all_taken();
  checked_type(y.dtype(), y.shape());
  return y;
}

}  // namespace tensorlane::recipe
