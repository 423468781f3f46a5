// The kinds of node, each with its attributes. Images are NHWC. Builder documents the operands.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "graph/tensor.h"

namespace tensorlane {

enum class UnaryOp : uint8_t {
  kAbs,
  kCeil,
  kClamp,  // Does nothing but apply the node's bounds.
  kCos,
  kElu,
  kErf,
  kExp,
  kFloor,
  kGelu,
  kGeluBaseline,  // With the approximate erf that WebNN's conformance cases are computed with.
  kGeluTanh,
  kHardSwish,
  kLeakyRelu,
  kLog,
  kNeg,
  kRoundEven,
  kRsqrt,
  kSigmoid,
  kSign,
  kSin,
  kSoftplus,
  kSqrt,
  kSquare,
  kTan,
  kTanh,
};

enum class BinaryOp : uint8_t {
  kAdd,
  kAtan2,
  kDiv,  // Integers truncate.
  kFloorDiv,
  kFloorMod,
  kMax,
  kMin,
  kMul,
  kPow,
  kPrelu,
  kShiftRight,
  kSquaredDifference,
  kSub,
  kXor,
  // The rest give bool.
  kEqual,
  kGreater,
  kGreaterEqual,
  kLess,
  kLessEqual,
  kNotEqual,
};

constexpr bool is_comparison(BinaryOp op) { return op >= BinaryOp::kEqual; }

enum class ReduceOp : uint8_t { kMax, kMean, kMin, kProduct, kSum };
enum class PoolOp : uint8_t { kAverage, kMax };

// How a window slides along one axis.
struct WindowAxis {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;

  int64_t extent() const { return (size - 1) * dilation + 1; }
  // Where a tap of the window at `position` falls in the input.
  int64_t source(int64_t position, int64_t tap) const { return position * stride - pad_before + tap * dilation; }
  // How many taps of that window fall before a pixel, and how many in an input of `length`.
  int64_t taps_before(int64_t position, int64_t pixel) const {
    return std::clamp<int64_t>((pixel - source(position, 0) + dilation - 1) / dilation, 0, size);
  }
  int64_t taps_inside(int64_t position, int64_t length) const {
    return taps_before(position, length) - taps_before(position, 0);
  }

  bool operator==(const WindowAxis&) const = default;
};

struct Window {
  WindowAxis height;
  WindowAxis width;
  // The padding is what `with_same_padding` gives. Backends can then use one kernel for all input sizes.
  bool same = false;

  bool is_padded() const { return height.pad_before + height.pad_after + width.pad_before + width.pad_after > 0; }

  bool operator==(const Window&) const = default;
};

// Whether results too small for a normal float32 count. TFLite's kernels make them 0, which is quicker.
enum class Denormals : uint8_t { kFlushed, kExact };

struct Unary {
  UnaryOp op;
  float alpha = 1;                            // ELU and leaky ReLU use it.
  Denormals denormals = Denormals::kFlushed;  // The sigmoid uses it.

  bool operator==(const Unary&) const = default;
};

struct Binary {
  BinaryOp op;

  bool operator==(const Binary&) const = default;
};

// Keeps the meaning and changes the type: a cast, or quantizing and its inverse.
struct Convert {
  bool operator==(const Convert&) const = default;
};

struct Select {
  bool operator==(const Select&) const = default;
};

// Filters are [out, height, width, in / groups], or for depthwise layers [1, height, width, out].
enum class FilterLayout : uint8_t { kOhwi, kIhwo };

struct Conv2d {
  Window window;
  int64_t groups = 1;
  FilterLayout layout = FilterLayout::kOhwi;
  DynamicRange dynamic_range = DynamicRange::kNone;

  bool operator==(const Conv2d&) const = default;
};

// The window slides over the output. Only its padding before each axis counts, since the output's size is given.
struct ConvTranspose2d {
  Window window;
  DynamicRange dynamic_range = DynamicRange::kNone;

  bool operator==(const ConvTranspose2d&) const = default;
};

struct MatMul {
  bool transpose_b = false;
  DynamicRange dynamic_range = DynamicRange::kNone;

  bool operator==(const MatMul&) const = default;
};

// Padding is not counted in an average.
struct Pool2d {
  PoolOp op;
  Window window;

  bool operator==(const Pool2d&) const = default;
};

struct Resize {
  bool linear = false;
  bool align_corners = false;
  bool half_pixel = false;

  bool operator==(const Resize&) const = default;
};

// It normalizes the last axis.
struct Softmax {
  Denormals denormals = Denormals::kFlushed;
  // Unless it is 0, this is the scale of a quantized input before it was rounded to the float32 of its type.
  double fine_scale = 0;

  double scale_of(const ElementType& input) const { return fine_scale == 0 ? input.scale() : fine_scale; }

  bool operator==(const Softmax&) const = default;
};

struct Reduce {
  ReduceOp op;
  Ints axes;  // Ascending.

  bool operator==(const Reduce&) const = default;
};

// Where the first largest or least value is. Any number beats a NaN.
struct ArgExtreme {
  size_t axis;
  bool largest;

  bool operator==(const ArgExtreme&) const = default;
};

// The int32 positions of the largest or least values along the last axis, the most extreme first. The output's shape
// gives their count. Of equal values the first comes first, and NaN comes last.
struct TopK {
  bool largest;

  bool operator==(const TopK&) const = default;
};

struct Cumsum {
  size_t axis;
  bool exclusive;

  bool operator==(const Cumsum&) const = default;
};

// Keeps the bytes and changes how they are read: the shape, and perhaps the element type.
struct Reshape {
  bool operator==(const Reshape&) const = default;
};

struct Transpose {
  Ints permutation;

  bool operator==(const Transpose&) const = default;
};

struct Broadcast {
  bool operator==(const Broadcast&) const = default;
};

struct Concat {
  size_t axis;

  bool operator==(const Concat&) const = default;
};

// Strides may be negative. The output's shape gives the counts.
struct Slice {
  Ints starts;
  Ints strides;

  bool operator==(const Slice&) const = default;
};

struct Pad {
  Ints before;
  Ints after;
  double value = 0;  // It is a real number, also for a quantized input.

  bool operator==(const Pad&) const = default;
};

// What an index means along an axis of some size.
enum class IndexRule : uint8_t {
  kChecked,  // One that is out of range fails the run.
  kWrapped,  // A negative one counts from the end, and one that is still out of range fails the run.
  kClamped,  // A negative one counts from the end, and one that is still out of range is the nearest in range.
};

struct Gather {
  size_t axis;
  size_t batch_axes = 0;
  IndexRule rule = IndexRule::kChecked;

  bool operator==(const Gather&) const = default;
};

// Turns each run of coordinates, along the last axis, into one int32: the sum of each coordinate times its stride.
struct FlatIndex {
  Shape sizes;
  Ints strides;
  IndexRule rule = IndexRule::kChecked;

  bool operator==(const FlatIndex&) const = default;
};

// The first input, broadcast to the output's shape, with the third written to the rows that the second lists.
// A row is an index of the first axis, and one that is out of range fails the run.
struct Scatter {
  // How an update is combined with its row. Without one it replaces the row, and the last update of a row stays.
  std::optional<ReduceOp> reduction{};
  // Whether an update with a negative index is left out.
  bool skips_negative = false;

  bool operator==(const Scatter&) const = default;
};

// The first input, with the second written over it at the position that the third lists. The position is moved so that
// the update fits. The kernel also works in place, with the first input's memory as its output.
struct UpdateSlice {
  bool operator==(const UpdateSlice&) const = default;
};

class Builder;
class Value;
struct Graph;
struct Node;

// A node that carries its own definition in terms of other nodes. A backend that has a kernel for it takes it whole,
// and any other runs what `decompose` in graph/composite.h gives. The functions in src/ops check and build these nodes.
struct Composite {
  Value (*definition)(Builder& b, const Node& node, const std::vector<Value>& inputs);

  bool operator==(const Composite&) const = default;
};

enum class NormOp : uint8_t { kLayer, kRms };

// Divides the first input by the root of epsilon plus its mean square over the axes. A layer norm first subtracts the
// mean. The scale and then the bias follow if there are any; they have the input's sizes on those axes, and 1
// elsewhere.
struct Normalization : Composite {
  NormOp op;
  Ints axes;  // Ascending.
  double epsilon;
  bool has_scale;
  bool has_bias;

  bool operator==(const Normalization&) const = default;
};

// softmax(scale * queries * keys' + mask) * values, for inputs of [..., queries, depth], [..., keys, depth] and
// [..., keys, width], whose other axes broadcast. The optional mask broadcasts to [..., queries, keys].
struct Attention : Composite {
  double scale = 1;
  // Whether the keys are [..., depth, keys] instead.
  bool keys_are_columns = false;
  // A mask of bool is not added. Where it is false, this takes the place of the score.
  double masked_score = -HUGE_VAL;
  Denormals denormals = Denormals::kFlushed;  // Its softmax uses this.
  // Whether a share of the softmax becomes 0 if it is NaN, as all are for a query that may see no key.
  bool zeroes_nans = false;

  bool operator==(const Attention&) const = default;
};

// Reduces a window that slides along every axis. Padding does not count.
struct ReduceWindow : Composite {
  ReduceOp op;
  std::vector<WindowAxis> window;

  bool operator==(const ReduceWindow&) const = default;
};

// A cache with new rows. Along the axis, each sequence of the batch gets the first rows of the first input, as many as
// the third input counts for it, then the rows of the second, and then zeros. The batch is the first of the other axes.
// The counts are float32, and none is over the first input's size.
struct Append : Composite {
  size_t axis;

  bool operator==(const Append&) const = default;
};

// Runs `body` for each index along the first axis of the `sequences`, which are the first inputs. The next inputs are
// states, and any others are passed to it as they are. The body gives an item for each of the `stacks`, and then the
// next states. The results are the stack of each item over all steps, and then the states after the last.
struct Scan {
  std::shared_ptr<const Graph> body;
  size_t sequences;
  size_t stacks;
};

// What an opaque node computes, for an exporter.
enum class Formula : uint8_t {
  kUnknown,
  kEachElement,      // A function of one element.
  kLogSoftmax,       // As in fixed_point_rows.h.
  kL2Normalization,  // Likewise.
};

// What the graph has no word for. It runs on the CPU only, and its outputs depend on its inputs alone.
struct Opaque {
  std::function<void(std::span<const Tensor> inputs, std::span<const Tensor> outputs)> kernel;
  Formula formula = Formula::kUnknown;
  // Whether the kernel does its work in SIMD, so that it does not count as a plain loop.
  bool is_vectorized = false;
};

using Op = std::variant<Unary, Binary, Convert, Select, Conv2d, ConvTranspose2d, MatMul, Pool2d, Resize, Softmax,
                        Reduce, ArgExtreme, TopK, Cumsum, Reshape, Transpose, Broadcast, Concat, Slice, Pad, Gather,
                        FlatIndex, Scatter, UpdateSlice, Normalization, Attention, ReduceWindow, Append, Scan, Opaque>;

}  // namespace tensorlane
