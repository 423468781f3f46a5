#include "formats/onnx/operators/cell_activations.h"

#include <algorithm>

#include "base/error.h"

namespace tensorlane::onnx {
namespace {

constexpr NamedActivation kActivations[] = {
    {NamedActivation::kSigmoid, "sigmoid"},
    {NamedActivation::kTanh, "tanh"},
    {NamedActivation::kRelu, "relu"},
    {NamedActivation::kSoftsign, "softsign"},
    {NamedActivation::kSoftplus, "softplus"},
    {NamedActivation::kLeaky, "leakyrelu", 0.01F},
    {NamedActivation::kThresholded, "thresholdedrelu"},
    {NamedActivation::kElu, "elu"},
    {NamedActivation::kAffine, "affine"},
    {NamedActivation::kScaled, "scaledtanh", 1, 1},
    {NamedActivation::kHard, "hardsigmoid", 0.2F, 0.5F},
};

}  // namespace

Value NamedActivation::apply(Builder& b, Value x) const {
  const auto number = [&](double value) { return b.scalar(value, x.element()); };
  switch (kind) {
    case kSigmoid: return b.unary(UnaryOp::kSigmoid, x);
    case kTanh: return b.unary(UnaryOp::kTanh, x);
    case kRelu: return b.clamp(x, {.min = 0});
    case kSoftsign: return b.div(x, b.add(b.unary(UnaryOp::kAbs, x), number(1)));
    case kSoftplus: return b.unary(UnaryOp::kSoftplus, x);
    case kLeaky: return b.unary({UnaryOp::kLeakyRelu, alpha}, x);
    case kThresholded: return b.select(b.binary(BinaryOp::kGreater, x, number(alpha)), x, number(0));
    case kElu: return b.unary({UnaryOp::kElu, alpha}, x);
    case kScaled: return b.mul(b.unary(UnaryOp::kTanh, b.mul(x, number(beta))), number(alpha));
    default: return b.clamp(b.add(b.mul(x, number(alpha)), number(beta)), kind == kHard ? Bounds{0, 1} : Bounds{});
  }
}

std::array<NamedActivation, 6> read_activations(const Operator& op, size_t count, size_t directions) {
  const proto::Names& names = op.get_strings("activations");
  // An RNN's default has two names, even for one direction.
  if (!names.empty() && names.size() != count * directions && (count > 1 || names.size() != 2))
    malformed("there must be ", count * directions, " activations, not ", names.size());
  std::span<const double> alphas = op.get_floats("activation_alpha");
  std::span<const double> betas = op.get_floats("activation_beta");
  const auto take = [](std::span<const double>& list, float& value) {
    if (list.empty()) return;
    value = static_cast<float>(list[0]);
    list = list.subspan(1);
  };
  std::array<NamedActivation, 6> activations{};
  for (size_t i = 0; i < count * directions; ++i) {
    const std::string_view usual = count > 1 && i % count == 0 ? "sigmoid" : "tanh";
    const std::string_view name = names.empty() ? usual : names[i];
    const auto* found = std::ranges::find_if(kActivations, [&](const NamedActivation& known) {
      return std::ranges::equal(name, std::string_view(known.name), {}, [](char letter) { return letter | ' '; });
    });
    if (found == std::end(kActivations)) unsupported("the activation ", quote(name), " is not supported");
    NamedActivation& activation = activations[i] = *found;
    if (activation.kind >= NamedActivation::kLeaky) take(alphas, activation.alpha);
    if (activation.kind >= NamedActivation::kAffine) take(betas, activation.beta);
  }
  return activations;
}

}  // namespace tensorlane::onnx
