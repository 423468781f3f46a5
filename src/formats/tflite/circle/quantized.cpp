#include "formats/tflite/circle/quantized.h"

#include <algorithm>

#include "formats/tflite/lowering.h"
#include "formats/tflite/tensors.h"
#include "ops/rows.h"

namespace tensorlane::tflite::circle {
namespace {

// A layer's input 1 is its weights.
bool is_tflite_layer(const Operator& op, size_t input, size_t bias) {
  const Value weights = op.input(1);
  const ElementType x = op.input(input).element();
  // onert too rounds a float input for int8 weights. Only TFLite does for int4, and never at version 1.
  if (!x.is_quantized()) {
    return (weights.dtype() == DType::kInt8 || (weights.dtype() == DType::kInt4 && op.version() > 1)) &&
           is_float(op.declared_output().dtype());
  }
  return !x.is_per_channel() && weights.element().is_quantized() && !is_float(op.declared_output().dtype()) &&
         (!op.has_input(bias) || is_integer(op.input(bias).dtype()));
}

// `elements` are those of the operator's real inputs and outputs.
bool means_the_same(const Operator& op, const std::vector<ElementType>& elements) {
  if (std::ranges::none_of(elements, &ElementType::is_quantized)) return true;
  if (op.code().is_circle) return false;
  const bool has_one_scale_each = std::ranges::all_of(elements, [&](const ElementType& each) {
    return each.dtype() == elements[0].dtype() && each.is_quantized() && !each.is_per_channel();
  });
  switch (op.code().builtin) {
    using enum Code;
    case BATCH_MATMUL:
    case CONV_2D:
    case DEPTHWISE_CONV_2D:
    case FULLY_CONNECTED: return is_tflite_layer(op, 0, 2);
    case TRANSPOSE_CONV: return is_tflite_layer(op, 2, 3);
    // These rescale.
    case ABS:
    case ADD:
    case CONCATENATION:
    case DIV:
    case EQUAL:
    case GREATER:
    case GREATER_EQUAL:
    case HARD_SWISH:
    case L2_NORMALIZATION:
    case LEAKY_RELU:
    case LESS:
    case LESS_EQUAL:
    case LOG_SOFTMAX:
    case MEAN:
    case MUL:
    case NOT_EQUAL:
    case PRELU:
    case REDUCE_PROD:
    case RELU:
    case RELU6:
    case RELU_0_TO_1:
    case RELU_N1_TO_1:
    case SQRT:
    case SQUARED_DIFFERENCE:
    case SUB:
    case SUM: return has_one_scale_each;
    // TFLite approximates these in int16, at later versions than the 1 that Circle's own writers give.
    case EXP:
    case GELU:
    case LOG:
    case LOGISTIC:
    case RSQRT:
    case SOFTMAX:
    case TANH: return has_one_scale_each && (elements[0].dtype() != DType::kInt16 || op.version() > 1);
    // These convert, or pass tensors on, or come only from TFLite's converter.
    case BIDIRECTIONAL_SEQUENCE_LSTM:
    case BIDIRECTIONAL_SEQUENCE_RNN:
    case BITCAST:
    case CAST:
    case CUSTOM:
    case DENSIFY:
    case DEQUANTIZE:
    case EMBEDDING_LOOKUP:
    case IF:
    case LSH_PROJECTION:
    case LSTM:
    case QUANTIZE:
    case RNN:
    case STABLEHLO_COMPOSITE:
    case SVDF:
    case UNIDIRECTIONAL_SEQUENCE_LSTM:
    case UNIDIRECTIONAL_SEQUENCE_RNN:
    case WHILE: return true;
    default: return has_one_scale_each && std::ranges::count(elements, elements[0]) == std::ssize(elements);
  }
}

// The real values of some rows of a quantized table, which stays as stored. Null for any other operator.
Value look_up_rows(Builder& b, const Operator& op) {
  if (op.code().builtin != Code::GATHER) return {};
  const auto& options = op.options<fb::GatherOptions>();
  const Value table = op.input(0);
  const Value indices = op.input(1);
  if (table.rank() < 2 || table.count() == 0 || options.batch_dims() != 0 ||
      resolve_axis(options.axis(), table.rank()) != 0)
    return {};
  const Quantization* quantization = table.element().quantization();
  if (quantization == nullptr || quantization->axis != 0) return {};
  return table.element().is_per_channel() ? dequantized_rows(b, table, indices) : b.gather(table, indices, 0);
}

}  // namespace

Values lower(Builder& b, const Operator& op) {
  if (const Value rows = look_up_rows(b, op)) {
    const ElementType& element = op.declared_output().element;
    return {element.is_real() ? b.convert(rows, element) : rows};
  }
  std::vector<ElementType> elements;
  for (size_t i = 0; i < op.input_count(); ++i) {
    if (op.has_input(i)) elements.push_back(op.declared_input(i).element);
  }
  for (size_t i = 0; i < op.output_count(); ++i) elements.push_back(op.declared_output(i).element);
  std::erase_if(elements, [](const ElementType& element) { return !element.is_real(); });
  const Lowering& lowering = *find_lowering(op.code());
  if (means_the_same(op, elements)) return lowering.apply(b, op);

  Operator in_float = op;
  for (size_t i = 0; i < op.input_count(); ++i) {
    if (!op.has_input(i)) continue;
    const Value x = op.input(i);
    // A bias has its scales only in the file.
    const bool is_wide = is_integer(x.dtype()) && size_of(x.dtype()) > 2;
    in_float.replace_input(
        i, b.dequantize(is_wide ? b.reinterpret(x, read_scaled_element(op.file(), op.stored_input(i))) : x));
  }
  for (size_t i = 0; i < op.output_count(); ++i) {
    if (op.declared_output(i).element.is_real()) in_float.replace_output(i, {{}, op.declared_output(i).shape});
  }
  Values results = lowering.apply(b, in_float);
  for (size_t i = 0; i < std::min(results.size(), op.output_count()); ++i) {
    if (op.declared_output(i).element.is_real()) results[i] = b.convert(results[i], op.declared_output(i).element);
  }
  return results;
}

}  // namespace tensorlane::tflite::circle
