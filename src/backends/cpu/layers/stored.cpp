#include "backends/cpu/layers/stored.h"

#include <malloc.h>

#include <algorithm>
#include <bit>

#include "backends/cpu/layers/blocks.h"
#include "backends/cpu/layers/stored_product.h"
#include "graph/block_quantized.h"

namespace tensorlane::cpu {
namespace {

using Kind = simd::Parameters::Kind;

constexpr double kMiB = 1 << 20;
// Less than this in a graph is not worth saving, and is faster as packed float32, which stays in the cache.
constexpr double kLeastSaved = 8 * kMiB;
// Many rows are faster with weights that are packed once, as float32. A graph does without if that would take more than
// this, and so does one matrix. The limits are lower where the file has fewer bits.
struct Limits {
  double graph;
  double matrix;
};
constexpr Limits kFloatLimits{384 * kMiB, 64 * kMiB};
constexpr Limits kNarrowLimits{64 * kMiB, kLeastSaved};
// Any graph does without once this much memory is in use, which is half of all there can be.
constexpr size_t kMostInUse = size_t{1} << 31;
// GGML's blocks have this many values, after a float16 scale.
constexpr size_t kRun = 32;

// Gives nothing for a constant that would have to be computed.
std::optional<PackedArray> array_of(const ConstantTensor& constant) {
  const DType dtype = constant.type.dtype();
  const size_t bits = dtype == DType::kInt4 || dtype == DType::kUint4 ? 4 : 8 * size_of(dtype);
  const PackedArray* packed = constant.data->packed();
  if (packed != nullptr && packed->bits == bits) return *packed;
  if (constant.data->is_deferred() || bits == 4) return std::nullopt;
  return PackedArray{constant.data->bytes(), bits};
}

// There are `count` of them for each column.
bool take_parameters(const ConstantTensor& constant, size_t count, const Layer& layer, const simd::StoredMatrix& matrix,
                     simd::Parameters& parameters, Bytes& bytes) {
  if (!constant || constant.type.count() == 1) {
    parameters.uniform = static_cast<float>(NumberReader(constant)[0]);
    return true;
  }
  const std::optional<PackedArray> array = array_of(constant);
  if (!array || constant.type.count() != count * layer.out.channels || array->is_split) return false;
  const size_t bits = array->bits;
  bytes = array->bytes;
  parameters.kind = bits == 32 ? Kind::kFloats : bits == 16 ? Kind::kHalves : bits == 8 ? Kind::kBytes : Kind::kNibbles;
  parameters.stride = count;
  if (array->run == 0) return true;
  if (array->run == 1 && bits == 16) {
    parameters.kind = Kind::kSpreadHalves;
    return array->stride == matrix.run_stride;
  }
  parameters.stride = array->stride * 8 / bits;
  return array->run == count && bits <= 8;
}

bool take_blocks(const BlockQuantized& blocks, const PackedArray& values, const Layer& layer, StoredWeights& stored) {
  simd::StoredMatrix& matrix = stored.matrix;
  const auto is_float = [](const ConstantTensor& part) {
    return part.type.dtype() == DType::kFloat32 || part.type.dtype() == DType::kFloat16;
  };
  const DType dtype = blocks.values.type.dtype();
  const bool has_whole_zeros = !blocks.zero_points || blocks.zero_points.type.dtype() == dtype;
  const bool is_signed = dtype == DType::kInt4 || dtype == DType::kInt8;
  if (!matrix.has_blocks() || !is_integer(dtype) || !matrix.is_by_column || !is_float(blocks.scales) ||
      (!has_whole_zeros && (is_signed || !is_float(blocks.zero_points))))
    return false;
  const size_t depth = matrix.depth;
  matrix.run_stride = kRun * matrix.bits / 8;
  if (values.run == kRun && depth % kRun == 0 && values.stride == matrix.run_stride + 2) {
    matrix.run_stride = values.stride;
    matrix.stride = depth / kRun * values.stride;
    matrix.is_split = values.is_split && matrix.bits == 4;
  } else if (values.run == depth && !values.is_split) {
    matrix.stride = values.stride;
  } else if (values.run != 0 || depth * matrix.bits % 8 != 0) {
    return false;
  }
  const size_t block = block_along(blocks, static_cast<int64_t>(depth), 1);
  matrix.chunk = simd::kChunkBits / matrix.bits;
  // Blocks of 16 nibbles fill half a chunk.
  if (block == kRun / 2 && matrix.run_stride == kRun / 2) {
    matrix.chunk = block;
    matrix.run_stride /= 2;
  }
  if (block < depth && (block < matrix.chunk || !std::has_single_bit(block))) return false;
  matrix.chunks = divide_up(depth, matrix.chunk);
  matrix.block_shift = std::bit_width(divide_up(block, matrix.chunk) - 1);
  matrix.rounds_rows = blocks.may_round_rows;
  const size_t count = divide_up(depth, block);
  if (!take_parameters(blocks.scales, count, layer, matrix, matrix.scales, stored.parts[StoredWeights::kScales]) ||
      !take_parameters(blocks.zero_points, count, layer, matrix, matrix.zero_points,
                       stored.parts[StoredWeights::kZeroPoints]))
    return false;
  if (is_signed) {
    matrix.flip = matrix.bits == 4 ? 0x88 : 0x80;
    matrix.zero_points.uniform += static_cast<float>(1 << (matrix.bits - 1));
  }
  return true;
}

std::optional<StoredWeights> stored_weights_of(const Layer& layer) {
  const auto* matmul = layer.node->as<MatMul>();
  if (matmul == nullptr || !layer.is_float() || layer.out.channels <= 2) return std::nullopt;
  const Value weights = layer.node->inputs[1];
  const std::optional<BlockQuantized> form = stored_form_of(weights.constant());
  if (!form || form->is_rounded || (form->transposed_rows != 0 && form->transposed_rows != weights.dim(-1)))
    return std::nullopt;
  const std::optional<PackedArray> values = array_of(form->values);
  if (!values) return std::nullopt;
  const bool is_by_column = is_stored_by_column(*matmul, *form);
  const size_t length = is_by_column ? layer.depth() : layer.out.channels;
  StoredWeights stored{{.bits = values->bits,
                        .depth = layer.depth(),
                        .is_by_column = is_by_column,
                        .stride = values->bits == 4 ? length / 2 : length * (values->bits / 8)},
                       {values->bytes}};
  if (form->scales ? !take_blocks(*form, *values, layer, stored) : values->run != 0) return std::nullopt;
  return stored;
}

double packed_size(const Layer& layer) { return static_cast<double>(layer.node->inputs[1].type().byte_size()); }

bool has_few_rows(const Layer& layer) { return layer.out.width <= kFewRows; }

// Bytes with a scale for each column do not count, and are treated as float16 is.
bool is_in_blocks(const simd::StoredMatrix& matrix) {
  return matrix.bits == 4 || matrix.rounds_rows || (matrix.bits == 8 && matrix.scales.stride > 1);
}

// Whether the weights are large, and a gather keeps them in the file anyway.
bool is_tied(const Layer& layer, const Graph& graph) {
  const auto gathers = [&](const Node& node) {
    if (node.as<Gather>() == nullptr || !node.inputs[0].is_constant()) return false;
    const std::optional<PackedArray> table = array_of(node.inputs[0].operand());
    return table && table->bytes.data() == layer.stored->parts[StoredWeights::kValues].data();
  };
  return packed_size(layer) >= kLeastSaved && std::ranges::any_of(graph.nodes, gathers);
}

}  // namespace

// The size of the memory comes first, since mallinfo goes through the whole heap.
bool uses_over(size_t bytes) { return __builtin_wasm_memory_size(0) > bytes >> 16 && mallinfo().uordblks > bytes; }

void choose_stored(const Graph& graph, std::span<Group> groups) {
  // These are the bytes that packing would add: for all the layers, and for those that gain nothing by it.
  double all = 0;
  double needless = 0;
  for (Group& group : groups) {
    Layer& first = group.layers[0];
    if (group.layers.size() == 1) first.stored = stored_weights_of(first);
    if (first.stored && (has_few_rows(first) || is_in_blocks(first.stored->matrix))) needless += packed_size(first);
    for (const Layer& layer : group.layers) all += packed_size(layer);
  }
  // A model that packs most of its weights may free its file, unless it reads a large part of it in place.
  const bool saves = needless >= kLeastSaved && needless > all / 2;
  const bool is_tight = all >= kLeastSaved && uses_over(kMostInUse);
  for (Group& group : groups) {
    Layer& layer = group.layers[0];
    if (!layer.stored) continue;
    const simd::StoredMatrix& matrix = layer.stored->matrix;
    const Limits limits = matrix.bits == 32 ? kFloatLimits : kNarrowLimits;
    const bool is_large = all > limits.graph || packed_size(layer) >= limits.matrix;
    const bool is_shared = is_tied(layer, graph);
    const bool stays = is_in_blocks(matrix) || is_large || is_shared || (has_few_rows(layer) ? saves : is_tight);
    layer.stored->may_be_halved = has_few_rows(layer) && !is_shared;
    if (!stays) layer.stored.reset();
  }
}

}  // namespace tensorlane::cpu
