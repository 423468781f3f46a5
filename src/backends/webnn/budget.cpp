#include "backends/webnn/budget.h"

#include <algorithm>
#include <set>
#include <string>

#include "base/text.h"
#include "graph/block_quantized.h"
#include "graph/builder.h"
#include "passes/writing_out.h"

namespace tensorlane::webnn {
namespace {

// Sizes are doubles here, since their products need not fit in 64 bits.
constexpr double kMostNodes = 16384;
constexpr double kMostAddedBytes = 0x1p29;
constexpr double kMostWeightBytes = 0x1p32;
// Chromium fails to build a graph that has a larger constant.
constexpr size_t kLargestWeightBytes = size_t{1} << 27;
constexpr double kMostExpandedTableBytes = 0x1p26;
constexpr std::string_view kAddsTooMuch = "WebNN would need over 512 MiB of tables and copied weights";

double real(int64_t size) { return static_cast<double>(size); }

// A long list of tensors costs as much as several nodes.
double nodes_for(const Values& list) { return real(std::ssize(list)) / 4; }

// A browser may hold any weight as floats.
double bytes_of(Value constant) { return real(constant.count()) * (size_of(constant.dtype()) > 4 ? 8 : 4); }

// Estimates the bytes of the tables that lowering makes for the node.
double table_bytes(const Node& node) {
  const Value y = node.output();
  double bytes = 0;
  for (const Values* list : {&node.inputs, &node.outputs}) {
    for (const Value x : *list)
      bytes += x.element().is_per_channel() ? 32 * real(std::ssize(x.element().quantization()->scales)) : 0;
  }
  if (has_weights(node.op) && node.inputs[0].element().is_quantized()) bytes += 4 * real(y.dim(-1));
  if (node.as<Resize>() != nullptr) bytes += 64 * real(y.dim(1) + y.dim(2));
  if (const auto* pool = node.as<Pool2d>(); pool != nullptr && pool->op == PoolOp::kAverage) {
    const auto& [h, w, same] = pool->window;
    if (pool->window.is_padded()) bytes += 16 * real(y.dim(1) * y.dim(2));
    if (h.dilation * w.dilation > 1) bytes += 16 * real(h.size * w.size) * real(y.dim(3));
  }
  return bytes;
}

// Gives the bytes that the node needs beyond one copy of its constants. Each step of an unrolled loop has its own copy.
double added_bytes(const Node& node) {
  if (unrolled_nodes(node) == 0) return table_bytes(node);
  double step = 0;
  for (const Node& inner : node.as<Scan>()->body->nodes) {
    step += table_bytes(inner);
    for (const Value x : inner.inputs) step += x.is_constant() ? bytes_of(x) : 0;
  }
  const double steps = real(node.inputs[0].dim(0));
  return steps > 1 ? steps * step : 0;
}

// Counts the elements of an image with its padding, or of a transposed convolution's uncropped result and its dilated
// filter.
double spanned_elements(const Node& node) {
  const Value x = node.inputs[0];
  if (const auto* conv = node.as<ConvTranspose2d>()) {
    const auto& [h, w, same] = conv->window;
    const double pixels = real((x.dim(1) - 1) * h.stride + h.extent()) * real((x.dim(2) - 1) * w.stride + w.extent());
    return (real(x.dim(0)) * pixels + real(h.extent() * w.extent()) * real(x.dim(3))) * real(node.output().dim(3));
  }
  const auto* conv = node.as<Conv2d>();
  const auto* pool = node.as<Pool2d>();
  if (conv == nullptr && pool == nullptr) return 0;
  const auto& [h, w, same] = conv != nullptr ? conv->window : pool->window;
  return real(x.dim(0) * x.dim(3)) * real(x.dim(1) + h.pad_before + h.pad_after) *
         real(x.dim(2) + w.pad_before + w.pad_after);
}

bool is_mostly_padding(const Node& node) {
  if (node.inputs.empty()) return false;
  // A browser visits each tap of a pool, even those in the padding.
  if (const auto* pool = node.as<Pool2d>()) {
    const Value x = node.inputs[0];
    if (pool->window.height.size > 2 * x.dim(1) + 64 || pool->window.width.size > 2 * x.dim(2) + 64) return true;
  }
  double elements = real(node.output().count());
  for (const Value x : node.inputs) elements += real(x.count());
  return spanned_elements(node) > 16 * elements + 0x1p22;
}

}  // namespace

std::string_view excess_of(const Node& node) {
  if (is_mostly_padding(node)) return "its window spans far more than its tensors";
  for (const Value x : node.inputs) {
    if (x.is_constant() && x.type().byte_size() > kLargestWeightBytes) return "its weight is over 128 MiB";
  }
  // The browser would be given the whole table as floats, where wasm dequantizes only the rows that are picked.
  const bool looks_up_blocks = node.as<Gather>() != nullptr && as_blocks(node.inputs[0].constant()) != nullptr;
  if (looks_up_blocks && bytes_of(node.inputs[0]) > kMostExpandedTableBytes)
    return "its quantized table would take over 64 MiB as floats";
  return added_bytes(node) > kMostAddedBytes ? kAddsTooMuch : "";
}

std::string_view excess_of(const Graph& graph) {
  double nodes = nodes_for(graph.outputs);
  double added = 0;
  double weights = 0;
  std::set<std::string> seen;
  for (const Node& node : graph.nodes) {
    nodes += std::max(1.0, nodes_for(node.inputs));
    if (excess_of(node).empty()) {
      added += added_bytes(node);
      if (unrolled_nodes(node) > 0)
        nodes += real(node.inputs[0].dim(0) * (std::ssize(node.as<Scan>()->body->nodes) + 1));
      for (const Value x : node.inputs) {
        if (!x.is_constant() || added > kMostAddedBytes) continue;
        const Constant* data = x.constant().data.get();
        if (seen.insert(data->has_origin() ? data->identity() : text(reinterpret_cast<uintptr_t>(data))).second) {
          weights += static_cast<double>(x.type().byte_size());
        } else {
          added += bytes_of(x);
        }
      }
    }
    if (nodes > kMostNodes) return "WebNN would need over 16384 operators";
    if (added > kMostAddedBytes) return kAddsTooMuch;
    if (weights > kMostWeightBytes) return "WebNN would need over 4 GiB of weights";
  }
  return "";
}

}  // namespace tensorlane::webnn
