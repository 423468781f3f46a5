#include "backends/webnn/plan.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/webnn/budget.h"
#include "backends/webnn/layout.h"
#include "backends/webnn/legalize.h"
#include "backends/webnn/recorder.h"
#include "base/error.h"

namespace tensorlane::webnn {
namespace {

// Each overload records the calls for one legalized node, apart from its bounds.
template <class Kind>
Operand emit(Recorder& /*r*/, const Kind& /*kind*/, const Node& /*node*/) {
  unsupported("WebNN has no such operator");
}

Recorder::Named input_of(Recorder& r, const Node& node) { return {"input", r.get(node.inputs[0])}; }

// For a method whose result may have a type or a rank that none of its operands has.
Operand result_of(Recorder& r, std::string_view method, Operand y, const Node& node) {
  y = {y.call, node.output().dtype(), node.output().rank()};
  r.checked(method, {"output", y});
  return y;
}

Operand emit(Recorder& r, const Unary& unary, const Node& node) {
  if (!std::isfinite(unary.alpha)) unsupported("WebNN takes only a finite alpha");
  const Recorder::Named x = input_of(r, node);
  const Json alpha = Json::object({{"alpha", unary.alpha}});
  switch (unary.op) {
    case UnaryOp::kAbs: return r.call("abs", {x});
    case UnaryOp::kCeil: return r.call("ceil", {x});
    case UnaryOp::kClamp: return node.bounds.is_open() ? r.call("identity", {x}) : x.operand;
    case UnaryOp::kCos: return r.call("cos", {x});
    case UnaryOp::kElu: return r.call("elu", {x}, {alpha});
    case UnaryOp::kErf: return r.call("erf", {x});
    case UnaryOp::kExp: return r.call("exp", {x});
    case UnaryOp::kFloor: return r.call("floor", {x});
    case UnaryOp::kGelu:
    case UnaryOp::kGeluBaseline: return r.call("gelu", {x});
    case UnaryOp::kHardSwish: return r.call("hardSwish", {x});
    case UnaryOp::kLeakyRelu: return r.call("leakyRelu", {x}, {alpha});
    case UnaryOp::kLog: return r.call("log", {x});
    case UnaryOp::kNeg: return r.call("neg", {x});
    case UnaryOp::kRoundEven: return r.call("roundEven", {x});
    case UnaryOp::kSigmoid: return r.call("sigmoid", {x});
    case UnaryOp::kSign: return r.call("sign", {x});
    case UnaryOp::kSin: return r.call("sin", {x});
    case UnaryOp::kSoftplus: return r.call("softplus", {x});
    case UnaryOp::kSqrt: return r.call("sqrt", {x});
    case UnaryOp::kTan: return r.call("tan", {x});
    case UnaryOp::kTanh: return r.call("tanh", {x});
    default: unsupported("WebNN has no such operator");
  }
}

std::string_view method_of(BinaryOp op, DType dtype) {
  // WebNN leaves it open what dividing by 0 does, and how a power rounds.
  if (!is_float(dtype) && (op == BinaryOp::kDiv || op == BinaryOp::kPow))
    unsupported("WebNN does not define this on integers");
  switch (op) {
    case BinaryOp::kAdd: return "add";
    case BinaryOp::kDiv: return "div";
    case BinaryOp::kEqual: return "equal";
    case BinaryOp::kGreater: return "greater";
    case BinaryOp::kGreaterEqual: return "greaterOrEqual";
    case BinaryOp::kLess: return "lesser";
    case BinaryOp::kLessEqual: return "lesserOrEqual";
    case BinaryOp::kMax: return "max";
    case BinaryOp::kMin: return "min";
    case BinaryOp::kMul: return "mul";
    case BinaryOp::kNotEqual: return "notEqual";
    case BinaryOp::kPow: return "pow";
    case BinaryOp::kSub: return "sub";
    default: unsupported("WebNN has no such operator");
  }
}

Operand emit(Recorder& r, const Binary& binary, const Node& node) {
  const Operand a = r.get(node.inputs[0]);
  const Operand b = r.get(node.inputs[1]);
  if (binary.op == BinaryOp::kPrelu) return r.call("prelu", {{"input", a}, {"slope", b}});
  return r.call(method_of(binary.op, a.dtype), {{"a", a}, {"b", b}});
}

// WebNN wants the scales and zero points to have the rank of the tensor.
Operand scaled(Recorder& r, std::string_view method, Operand x, const TensorType& type) {
  const auto& [scales, zero_points, axis, ties_to_even] = *type.element.quantization();
  Shape shape(type.shape.size(), 1);
  if (type.element.is_per_channel()) shape[axis] = type.shape[axis];
  const auto constant = [&](const Tensor& tensor) {
    return r.constant({tensor.type, std::make_shared<const Constant>(tensor.bytes)});
  };
  return r.call(method,
                {{"input", x},
                 {"scale", constant(Tensor::of_reals({DType::kFloat32, shape}, Reals(scales.begin(), scales.end())))},
                 {"zeroPoint",
                  constant(Tensor::of_integers({type.dtype(), shape}, Ints(zero_points.begin(), zero_points.end())))}});
}

Operand cast(Recorder& r, Operand x, DType dtype) {
  if (x.dtype == dtype) return x;
  if (dtype == DType::kBool) unsupported("WebNN cannot cast to bool");
  Operand y = r.call("cast", {{"input", x}}, {data_type_name(dtype)});
  y.dtype = dtype;
  r.checked("cast", {"output", y});
  return y;
}

Operand emit(Recorder& r, const Convert& /*convert*/, const Node& node) {
  const TensorType& from = node.inputs[0].type();
  const TensorType& to = node.output().type();
  if (to.dtype() == DType::kInt4 || to.dtype() == DType::kUint4)
    unsupported("WebNN would not saturate to ", to.dtype());
  Operand x = r.get(node.inputs[0]);
  if (from.element.is_quantized()) {
    x = scaled(r, "dequantizeLinear", x, from);
    x.dtype = DType::kFloat32;
  }
  return to.element.is_quantized() ? scaled(r, "quantizeLinear", cast(r, x, DType::kFloat32), to)
                                   : cast(r, x, to.dtype());
}

Operand emit(Recorder& r, const Select& /*select*/, const Node& node) {
  return r.call("where", {{"condition", r.get(node.inputs[2])},
                          {"trueValue", r.get(node.inputs[0])},
                          {"falseValue", r.get(node.inputs[1])}});
}

// Chromium refuses a stride or a dilation that is longer than the padded image. Such a one is never stepped over.
Json window_options(const Recorder& r, Window window, Value image) {
  auto& [h, w, same] = window;
  int64_t axis = r.channels_first() ? 2 : 1;
  for (WindowAxis* each : {&h, &w}) {
    each->stride = std::min(each->stride, image.dim(axis++) + each->pad_before + each->pad_after);
    if (each->size == 1) each->dilation = 1;
  }
  return Json::object({{"padding", Ints{h.pad_before, h.pad_after, w.pad_before, w.pad_after}},
                       {"strides", Ints{h.stride, w.stride}},
                       {"dilations", Ints{h.dilation, w.dilation}}});
}

Operand convolve(Recorder& r, std::string_view method, const Node& node, Json options, FilterLayout layout) {
  options.set("inputLayout", r.channels_first() ? "nchw" : "nhwc");
  const char* channels_first = node.as<Conv2d>() != nullptr ? "oihw" : "iohw";
  options.set("filterLayout", r.channels_first() ? channels_first : layout == FilterLayout::kOhwi ? "ohwi" : "ihwo");
  if (node.bias()) options.set("bias", r.checked(method, {"bias", r.get(node.bias())}));
  return r.call(method, {input_of(r, node), {"filter", r.get(node.inputs[1])}}, {options});
}

Operand emit(Recorder& r, const Conv2d& conv, const Node& node) {
  Json options = window_options(r, conv.window, node.inputs[0]);
  options.set("groups", conv.groups);
  return convolve(r, "conv2d", node, options, conv.layout);
}

Operand emit(Recorder& r, const ConvTranspose2d& conv, const Node& node) {
  Window window = conv.window;
  window.height.pad_after = window.width.pad_after = 0;
  return convolve(r, "convTranspose2d", node, window_options(r, window, node.output()), FilterLayout::kOhwi);
}

Operand emit(Recorder& r, const MatMul& matmul, const Node& node) {
  const Recorder::Named a{"a", r.get(node.inputs[0])};
  const Recorder::Named b{"b", r.get(node.inputs[1])};
  if (node.output().rank() > 2) return r.call("matmul", {a, b});
  Json options = Json::object({{"bTranspose", matmul.transpose_b}});
  if (node.bias()) options.set("c", r.checked("gemm", {"c", r.get(node.bias())}));
  return r.call("gemm", {a, b}, {options});
}

Operand emit(Recorder& r, const Pool2d& pool, const Node& node) {
  Json options = window_options(r, pool.window, node.inputs[0]);
  options.set("windowDimensions", Ints{pool.window.height.size, pool.window.width.size});
  options.set("layout", r.channels_first() ? "nchw" : "nhwc");
  return r.call(pool.op == PoolOp::kMax ? "maxPool2d" : "averagePool2d", {input_of(r, node)}, {options});
}

Operand emit(Recorder& r, const Resize& /*resize*/, const Node& node) {
  const Ints axes = r.channels_first() ? Ints{2, 3} : Ints{1, 2};
  const Ints sizes{node.output().dim(axes[0]), node.output().dim(axes[1])};
  return r.call("resample2d", {input_of(r, node)},
                {Json::object({{"mode", "linear"}, {"sizes", sizes}, {"axes", axes}})});
}

Operand emit(Recorder& r, const Softmax& /*softmax*/, const Node& node) {
  return r.call("softmax", {input_of(r, node)}, {node.output().rank() - 1});
}

// `legalize` leaves only layer norms. WebNN wants the scale and the bias without the axes that are not normalized.
Operand emit(Recorder& r, const Normalization& norm, const Node& node) {
  constexpr std::string_view kMethod = "layerNormalization";
  const Shape shape = permuted(node.output().shape(), norm.axes);
  Json options = Json::object({{"axes", norm.axes}, {"epsilon", norm.epsilon}});
  const auto add_parameter = [&](const char* name, Value value) {
    Operand operand = value.is_constant() ? r.constant({{value.element(), shape}, value.constant().data})
                                          : r.call("reshape", {{"input", r.get(value)}}, {shape});
    operand.rank = shape.size();
    options.set(name, r.checked(kMethod, {name, operand}));
  };
  if (norm.has_scale) add_parameter("scale", node.inputs[1]);
  if (norm.has_bias) add_parameter("bias", node.inputs.back());
  return r.call(kMethod, {input_of(r, node)}, {options});
}

Operand emit(Recorder& r, const Reduce& reduce, const Node& node) {
  // These are in the order of ReduceOp.
  constexpr std::array kMethods{"reduceMax", "reduceMean", "reduceMin", "reduceProduct", "reduceSum"};
  const Json options =
      Json::object({{"axes", reduce.axes}, {"keepDimensions", node.output().rank() == node.inputs[0].rank()}});
  return r.call(kMethods[static_cast<size_t>(reduce.op)], {input_of(r, node)}, {options});
}

Operand emit(Recorder& r, const ArgExtreme& extreme, const Node& node) {
  const std::string_view method = extreme.largest ? "argMax" : "argMin";
  const Json options = Json::object({{"outputDataType", data_type_name(node.output().dtype())}});
  return result_of(r, method, r.call(method, {input_of(r, node)}, {extreme.axis, options}), node);
}

Operand emit(Recorder& r, const Cumsum& cumsum, const Node& node) {
  return r.call("cumulativeSum", {input_of(r, node)}, {cumsum.axis, Json::object({{"exclusive", cumsum.exclusive}})});
}

Operand emit(Recorder& r, const Reshape& /*reshape*/, const Node& node) {
  if (data_type_name(node.inputs[0].dtype()) != data_type_name(node.output().dtype()))
    unsupported("WebNN cannot reinterpret bytes");
  return result_of(r, "reshape", r.call("reshape", {input_of(r, node)}, {node.output().shape()}), node);
}

Operand emit(Recorder& r, const Transpose& transpose, const Node& node) {
  return r.call("transpose", {input_of(r, node)}, {Json::object({{"permutation", transpose.permutation}})});
}

Operand emit(Recorder& r, const Broadcast& /*broadcast*/, const Node& node) {
  return result_of(r, "expand", r.call("expand", {input_of(r, node)}, {node.output().shape()}), node);
}

Operand emit(Recorder& r, const Concat& concat, const Node& node) {
  if (node.inputs.size() > 8192) unsupported("WebNN joins at most 8192 tensors");
  // Chromium's limits list this type, but its build then fails.
  if (node.output().dtype() == DType::kUint64) unsupported("browsers cannot join tensors of uint64");
  Json parts = Json::array();
  for (const Value part : node.inputs) parts.push(r.checked("concat", {"inputs", r.get(part)}));
  return r.record("concat", Json::array({parts, concat.axis}), node.output().dtype(), node.output().rank());
}

// WebNN steps forwards only, and a size there is the extent that the steps span.
Operand emit(Recorder& r, const Slice& slice, const Node& node) {
  Ints starts;
  Ints sizes;
  Ints strides;
  Ints reversed;
  for (size_t axis = 0; axis < slice.starts.size(); ++axis) {
    const int64_t count = node.output().shape()[axis];
    const int64_t stride = count == 1 ? 1 : slice.strides[axis];
    starts.push_back(slice.starts[axis] + std::min<int64_t>((count - 1) * stride, 0));
    sizes.push_back((count - 1) * std::abs(stride) + 1);
    strides.push_back(std::abs(stride));
    if (stride < 0) reversed.push_back(static_cast<int64_t>(axis));
  }
  const Operand y = r.call("slice", {input_of(r, node)}, {starts, sizes, Json::object({{"strides", strides}})});
  return reversed.empty() ? y : r.call("reverse", {{"input", y}}, {Json::object({{"axes", reversed}})});
}

Operand emit(Recorder& r, const Pad& pad, const Node& node) {
  // Chromium passes the value on as a float32.
  if (!is_float(node.output().dtype()) && std::abs(pad.value) > 0x1p24)
    unsupported("WebNN may round the padding's value");
  return r.call("pad", {input_of(r, node)}, {pad.before, pad.after, Json::object({{"value", pad.value}})});
}

Operand emit(Recorder& r, const Gather& gather, const Node& node) {
  const Value indices = node.inputs[1];
  const int64_t least = gather.rule == IndexRule::kWrapped ? -node.inputs[0].shape()[gather.axis] : 0;
  const auto is_inside = [&](int64_t index) { return index >= least && index < node.inputs[0].shape()[gather.axis]; };
  if (gather.rule != IndexRule::kClamped &&
      (!indices.is_constant() || !std::ranges::all_of(read_integers(indices.constant().tensor()), is_inside))) {
    unsupported("WebNN would hide an index that is out of range");
  }
  if (gather.batch_axes > 0) unsupported("WebNN's gather has no batch axes");
  return r.call("gather", {input_of(r, node), {"indices", r.get(indices)}}, {Json::object({{"axis", gather.axis}})});
}

Operand bounded(Recorder& r, Operand x, Bounds bounds) {
  if (bounds.is_open()) return x;
  if (bounds == Bounds{.min = 0}) return r.call("relu", {{"input", x}});
  return r.call("clamp", {{"input", x}}, {Json::object({{"minValue", bounds.min}, {"maxValue", bounds.max}})});
}

DevicePlan record(const Graph& legal, const Limits& limits) {
  Recorder recorder(legal, limits);
  DevicePlan plan;
  std::string_view refused;
  for (const Node& node : legal.nodes) {
    try {
      recorder.check_sizes(node);
      const size_t call = std::visit([&](const auto& kind) { return emit(recorder, kind, node); }, node.op).call;
      recorder.set(node.output(), bounded(recorder, {call, node.output().dtype(), node.output().rank()}, node.bounds));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kUnsupportedOperator) throw;
      if (std::exchange(refused, node.label) != node.label)
        plan.obstacles.push_back(text(node.label, ": ", error.what()));
      // Stand-ins let the nodes after it be checked too.
      for (const Value output : node.outputs) recorder.set(output, {0, output.dtype(), output.rank()});
    }
  }
  try {
    recorder.finish(plan);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsupportedOperator) throw;
    plan.obstacles.push_back(text("the outputs: ", error.what()));
  }
  return plan;
}

Graph lower(const Graph& graph, const Limits& limits, Evaluator evaluator) {
  for (const Node& node : graph.nodes) {
    if (const std::string_view excess = excess_of(node); !excess.empty()) unsupported(excess);
  }
  Graph legal = legalize(graph, limits, evaluator);
  if (limits.prefers_channels_first) legal = to_channels_first(legal, evaluator);
  return legal;
}

}  // namespace

DevicePlan make_plan(const Graph& graph, const Limits& limits, Evaluator evaluator) {
  DevicePlan refusal;
  try {
    return record(lower(graph, limits, evaluator), limits);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kOutOfMemory) throw;
    // The graph is valid, so it is only WebNN's form of it that cannot be: its floats may be over a limit, say.
    refusal.obstacles.push_back(text(graph.nodes.size() == 1 ? graph.nodes[0].label : "the stage", ": ", error.what()));
  }
  return refusal;
}

}  // namespace tensorlane::webnn
