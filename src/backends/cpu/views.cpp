#include "backends/cpu/views.h"

#include <algorithm>
#include <array>
#include <optional>

namespace tensorlane::cpu {
namespace {

// Exporters write no longer paths, and the search is quadratic.
constexpr size_t kLongestPath = 10;

using Digit = View::Digit;
// A layout lists the elements in row-major order. The fastest digit comes first, so a reshape changes nothing.
using Digits = std::vector<Digit>;

void append(Digits& digits, size_t size, size_t stride) {
  if (size == 1) return;
  if (!digits.empty() && digits.back().size * digits.back().stride == stride) {
    digits.back().size *= size;
  } else {
    digits.push_back({size, stride, 0});
  }
}

// Gives each digit to one axis of `shape`. It fails if an axis would end within a digit that it does not divide.
bool divide(Digits& digits, const Shape& shape) {
  Digits parts;
  Digit* rest = digits.data();
  for (size_t axis = shape.size(); axis-- > 0;) {
    for (auto left = static_cast<size_t>(shape[axis]); left > 1;) {
      const size_t size = std::min(left, rest->size);
      if (std::max(left, rest->size) % size != 0) return false;
      parts.push_back({size, rest->stride, axis});
      left /= size;
      rest->size /= size;
      rest->stride *= size;
      if (rest->size == 1) ++rest;
    }
  }
  digits.swap(parts);
  return true;
}

// Applies a transpose, a slice, or else a broadcast.
bool move(View& view, const Op& op, const Shape& from, const Shape& to) {
  if (!divide(view.batch, from)) return false;
  const auto* transpose = std::get_if<Transpose>(&op);
  const auto* slice = std::get_if<Slice>(&op);
  Digits moved;
  for (size_t axis = to.size(); axis-- > 0;) {
    // For an axis that a broadcast adds, this wraps around, and is no digit's.
    const size_t old = transpose != nullptr ? transpose->permutation[axis] : axis + from.size() - to.size();
    const auto size = static_cast<size_t>(to[axis]);
    if (old >= from.size() || from[old] == 1) append(moved, size, 0);
    for (const Digit& digit : view.batch) {
      if (digit.axis != old) continue;
      if (slice == nullptr || (to[axis] == from[axis] && slice->strides[axis] == 1)) {
        append(moved, digit.size, digit.stride);
        continue;
      }
      if (digit.size != static_cast<size_t>(from[axis]) || slice->strides[axis] < 1) return false;
      view.start += slice->starts[axis] * digit.stride;
      append(moved, size, slice->strides[axis] * digit.stride);
    }
  }
  view.batch.swap(moved);
  return true;
}

bool is_transparent(const Node& node, Tolerance tolerance) {
  if (node.as<Convert>() != nullptr) {
    return tolerance == Tolerance::kTransposedOrHalf && node.inputs[0].dtype() == DType::kFloat16 &&
           node.output().dtype() == DType::kFloat32 && node.bounds.is_open();
  }
  const bool moves = node.as<Reshape>() != nullptr || node.as<Transpose>() != nullptr ||
                     node.as<Broadcast>() != nullptr || node.as<Slice>() != nullptr;
  return moves && node.inputs[0].element() == node.output().element();
}

// `path` leads back from `x`. Without any nodes, there is always a view, and its rows are contiguous or repeat.
std::optional<View> follow(std::span<const Node* const> path, Value x, const Shape& shape) {
  View view{path.empty() ? x : path.back()->inputs[0]};
  append(view.batch, view.source.count(), 1);
  for (size_t i = path.size(); i-- > 0;) {
    const Node& node = *path[i];
    if (node.as<Reshape>() != nullptr || node.as<Convert>() != nullptr) continue;
    if (!move(view, node.op, node.inputs[0].shape(), node.output().shape())) return std::nullopt;
  }
  if (!move(view, Broadcast{}, x.shape(), shape) || !divide(view.batch, shape)) return std::nullopt;
  for (size_t back = 1; back <= 2; ++back) {
    const auto size = static_cast<size_t>(shape[shape.size() - back]);
    if (size == 1) continue;
    if (view.batch[0].size != size) return std::nullopt;
    (back == 1 ? view.column : view.row) = view.batch[0].stride;
    view.batch.erase(view.batch.begin());
  }
  return view;
}

}  // namespace

size_t View::offset_of(size_t matrix) const {
  size_t offset = start;
  for (const Digit& digit : batch) {
    offset += matrix % digit.size * digit.stride;
    matrix /= digit.size;
  }
  return offset;
}

View view_of(Value x, const Shape& shape, Tolerance tolerance, std::span<const Node* const> makers) {
  std::array<const Node*, kLongestPath> path{};
  size_t length = 0;
  for (const Node* node = makers[x.id()]; length < path.size() && node != nullptr && is_transparent(*node, tolerance);
       node = makers[node->inputs[0].id()])
    path[length++] = node;
  for (;; --length) {
    std::optional<View> view = follow(std::span(path).first(length), x, shape);
    if (view && (view->column == 1 || (tolerance == Tolerance::kRepeatedColumns && view->column == 0) ||
                 (tolerance == Tolerance::kTransposedOrHalf && view->row == 1)))
      return *std::move(view);
  }
}

}  // namespace tensorlane::cpu
