#include "graph/shape_rules.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "graph/size_conflict.h"

namespace tensorlane {
namespace {

std::optional<Shape> try_broadcast(std::span<const int64_t> a, std::span<const int64_t> b) {
  if (a.size() < b.size()) std::swap(a, b);
  Shape result(a.begin(), a.end());
  for (size_t i = 0; i < b.size(); ++i) {
    int64_t& size = result[a.size() - b.size() + i];
    if (size != b[i] && size != 1 && b[i] != 1) return std::nullopt;
    if (size == 1) size = b[i];
  }
  return result;
}

void check_image(const Shape& input) {
  if (input.size() != 4) invalid("expected an input of [batch, height, width, channels], found ", input);
}

void check_filter(const Shape& filter, const Window& window) {
  if (filter.size() != 4) invalid("expected a filter of rank 4, found ", filter);
  if (filter[1] != window.height.size || filter[2] != window.width.size) {
    invalid("the filter ", filter, " does not match a window of ", window.height.size, "x", window.width.size);
  }
}

}  // namespace

void check_window(const Window& window) {
  const auto fits = [](int64_t value, int64_t least) { return value >= least && value <= INT32_MAX; };
  for (const WindowAxis& axis : {window.height, window.width}) {
    if (!fits(axis.size, 1) || !fits(axis.stride, 1) || !fits(axis.dilation, 1) || !fits(axis.extent(), 1) ||
        !fits(axis.pad_before, 0) || !fits(axis.pad_after, 0)) {
      invalid("a window cannot have size ", axis.size, ", stride ", axis.stride, ", dilation ", axis.dilation,
              " and padding ", Ints{axis.pad_before, axis.pad_after});
    }
  }
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
  std::optional<Shape> result = try_broadcast(a, b);
  if (result) return *std::move(result);
  const auto fit = [](int64_t x, int64_t y) { return x == y || x == 1 || y == 1; };
  const auto [x, y] = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend(), fit);
  sizes_conflict(*x, *y, "cannot broadcast ", a, " with ", b);
}

Shape concat_shape(std::span<const Shape> parts, size_t axis) {
  if (parts.empty()) malformed("there is nothing to concatenate");
  Shape result = parts.front();
  resolve_axis(static_cast<int64_t>(axis), result.size());
  for (const Shape& part : parts.subspan(1)) {
    Shape expected = parts.front();
    if (part.size() == expected.size()) expected[axis] = part[axis];
    if (part != expected) {
      const auto [x, y] = std::ranges::mismatch(expected, part);
      const bool is_same_rank = part.size() == expected.size();
      sizes_conflict(is_same_rank ? *x : std::ssize(expected), is_same_rank ? *y : std::ssize(part),
                     "cannot concatenate ", parts.front(), " and ", part, " along axis ", axis);
    }
    result[axis] += part[axis];
  }
  return result;
}

Shape pool2d_shape(const Shape& input, const Window& window) {
  check_image(input);
  check_window(window);
  const auto slide = [&](int64_t size, const WindowAxis& axis) -> int64_t {
    if (size == 0) return 0;
    const int64_t room = size + axis.pad_before + axis.pad_after - axis.extent();
    if (room < 0) {
      invalid("a window that spans ", window.height.extent(), "x", window.width.extent(), " does not fit in ", input);
    }
    return room / axis.stride + 1;
  };
  return {input[0], slide(input[1], window.height), slide(input[2], window.width), input[3]};
}

Shape conv2d_shape(const Shape& input, const Shape& filter, const Conv2d& conv) {
  check_filter(filter, conv.window);
  Shape result = pool2d_shape(input, conv.window);
  const bool out_first = conv.layout == FilterLayout::kOhwi;
  const int64_t group_inputs = filter[out_first ? 3 : 0];
  result[3] = filter[out_first ? 0 : 3];
  if (conv.groups < 1 || input[3] % conv.groups != 0 || input[3] / conv.groups != group_inputs ||
      result[3] % conv.groups != 0 || (!out_first && group_inputs != 1)) {
    sizes_conflict(input[3], filter[3], "the channels of the input ", input, " do not match the filter ", filter,
                   " in ", conv.groups, " group(s)");
  }
  return result;
}

Shape conv_transpose2d_shape(const Shape& input, const Shape& filter, const Window& window, int64_t height,
                             int64_t width) {
  check_image(input);
  check_filter(filter, window);
  check_window(window);
  if (input[3] != filter[3])
    sizes_conflict(input[3], filter[3], "the channels of the input ", input, " do not match the filter ", filter);
  return {input[0], height, width, filter[0]};
}

Shape gather_shape(const Shape& input, const Shape& indices, const Gather& gather) {
  const auto [axis, batch_axes, rule] = gather;
  if (axis >= input.size() || batch_axes > axis || batch_axes > indices.size() ||
      !std::ranges::equal(std::span(input).first(batch_axes), std::span(indices).first(batch_axes))) {
    invalid("cannot gather ", indices, " indices from ", input, " along axis ", axis, " with ", batch_axes,
            " batch axes");
  }
  Shape result;
  for (size_t i = 0; i < input.size(); ++i) {
    if (i != axis) result.push_back(input[i]);
    for (size_t j = batch_axes; i == axis && j < indices.size(); ++j) result.push_back(indices[j]);
  }
  return result;
}

Shape slice_shape(const Shape& input, const Slice& slice, const Shape& counts) {
  bool fits =
      slice.starts.size() == input.size() && slice.strides.size() == input.size() && counts.size() == input.size();
  for (size_t i = 0; fits && i < input.size(); ++i) {
    const int64_t start = slice.starts[i];
    const int64_t stride = slice.strides[i];
    fits = start >= 0 && start <= input[i] && counts[i] >= 0 && counts[i] <= input[i] && stride != 0 &&
           stride >= INT32_MIN && stride <= INT32_MAX;
    if (!fits || counts[i] == 0) continue;
    const int64_t last = start + (counts[i] - 1) * stride;
    fits = start < input[i] && last >= 0 && last < input[i];
  }
  if (!fits) invalid("cannot slice ", counts, " from ", input, " at ", slice.starts, " with strides ", slice.strides);
  return counts;
}

Shape pad_shape(const Shape& input, const Pad& pad) {
  const auto fits = [&](const Ints& amounts) {
    return amounts.size() == input.size() &&
           std::ranges::all_of(amounts, [](int64_t n) { return n >= 0 && n <= INT32_MAX; });
  };
  if (!fits(pad.before) || !fits(pad.after)) {
    invalid("cannot pad ", input, " with ", pad.before, " before and ", pad.after, " after");
  }
  Shape result = input;
  for (size_t i = 0; i < input.size(); ++i) result[i] += pad.before[i] + pad.after[i];
  return result;
}

int64_t resolve_index(int64_t index, int64_t size, IndexRule rule) {
  if (rule != IndexRule::kChecked && index < 0 && index >= -size) index += size;
  if (rule == IndexRule::kClamped && size > 0) index = std::clamp<int64_t>(index, 0, size - 1);
  return checked_index(index, size);
}

void check_rows(const Ints& rows, int64_t size, const Scatter& scatter) {
  for (const int64_t row : rows) {
    if (row >= 0 || !scatter.skips_negative) checked_index(row, size);
  }
}

void check_divisor(int64_t divisor) {
  if (divisor == 0) bad_input("an integer is divided by 0");
}

void check_exponent(int64_t exponent) {
  if (exponent < 0) bad_input("an integer is raised to the negative power ", exponent);
}

Ints sorted_axes(const Ints& axes, size_t rank) {
  std::vector<bool> chosen(rank);
  for (const int64_t axis : axes) chosen[resolve_axis(axis, rank)] = true;
  Ints result = iota(rank);
  std::erase_if(result, [&](int64_t axis) { return !chosen[axis]; });
  return result;
}

Shape reduce_shape(const Shape& input, const Ints& axes, bool keep_axes) {
  Shape result = input;
  for (const int64_t axis : axes) {
    if (std::cmp_greater_equal(axis < 0 ? -(axis + 1) : axis, input.size()))
      invalid("cannot reduce axes ", axes, " of ", input);
    result[resolve_axis(axis, input.size())] = keep_axes ? 1 : -1;
  }
  std::erase(result, -1);
  return result;
}

Shape matmul_shape(const Shape& a, const Shape& b, bool transpose_b) {
  const char* how = transpose_b ? "the transpose of " : "";
  if (a.size() >= 2 && b.size() >= 2) {
    const int64_t depth = b[b.size() - (transpose_b ? 1 : 2)];
    if (a.back() != depth) sizes_conflict(a.back(), depth, "cannot multiply ", a, " by ", how, b);
    if (auto result = try_broadcast(std::span(a).first(a.size() - 2), std::span(b).first(b.size() - 2))) {
      result->push_back(a[a.size() - 2]);
      result->push_back(b[b.size() - (transpose_b ? 2 : 1)]);
      return *result;
    }
  }
  invalid("cannot multiply ", a, " by ", how, b);
}

Shape transpose_shape(const Shape& input, const Ints& permutation) {
  if (!std::ranges::is_permutation(permutation, iota(input.size()))) {
    invalid(permutation, " is not an order of the axes of ", input);
  }
  return permuted(input, permutation);
}

Shape reshape_shape(const Shape& input, const Shape& target) {
  Shape result = target;
  if (const auto free = std::ranges::find(result, -1); free != result.end()) {
    *free = 1;
    // Sizes of 0 are left out on both sides, so that an empty tensor can be reshaped too.
    const auto nonzero_count = [](Shape shape) {
      std::erase(shape, 0);
      return element_count(shape);
    };
    *free = (element_count(result) == 0 ? nonzero_count(input) : element_count(input)) / nonzero_count(result);
  }
  if (element_count(result) != element_count(input)) invalid("cannot reshape ", input, " to ", target);
  return result;
}

Shape layer_norm_parameter_shape(const Shape& input, const Ints& axes) {
  if (reduce_shape(input, axes, false).size() + axes.size() != input.size()) {
    invalid("the axes ", axes, " of ", input, " repeat");
  }
  Shape result;
  for (const int64_t axis : axes) result.push_back(input[resolve_axis(axis, input.size())]);
  return result;
}

Window with_same_padding(Window window, int64_t height, int64_t width) {
  check_window(window);
  const auto pad = [](WindowAxis& axis, int64_t size) {
    const int64_t positions = (size + axis.stride - 1) / axis.stride;
    const int64_t total = std::max<int64_t>((positions - 1) * axis.stride + axis.extent() - size, 0);
    axis.pad_before = total / 2;
    axis.pad_after = total - axis.pad_before;
  };
  pad(window.height, height);
  pad(window.width, width);
  window.same = true;
  return window;
}

}  // namespace tensorlane
