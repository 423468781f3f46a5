#include "backends/webgpu/planner/stage.h"

#include <cstring>
#include <optional>
#include <utility>

#include "backends/webgpu/transcript.h"
#include "base/error.h"
#include "graph/builder.h"
#include "ops/attention.h"
#include "ops/quantization.h"

namespace tensorlane::webgpu {
namespace {

// A smaller weight is uploaded as floats, which takes one binding and not up to three.
constexpr int64_t kLeastStoredCount = 1024;

struct Record {
  TensorType type;
  // It counts from 1, and is 0 unless the value is a constant.
  size_t place = 0;
  // The data of a single element, and otherwise its identity.
  std::string data;
};

// See `BlockQuantized`.
struct Form {
  Record values;
  Record scales;
  Record zero_points;
  Shape block;
  bool is_rounded = false;
  int64_t transposed_rows = 0;
};

template <size_t kIndex = 0>
Op op_of_kind(size_t index) {
  if constexpr (kIndex + 1 < std::variant_size_v<Op>) {
    if (index > kIndex) return op_of_kind<kIndex + 1>(index);
  }
  return Op(std::in_place_index<kIndex>);
}

class Reader {
 public:
  explicit Reader(std::string_view transcript) : rest_(transcript) {}

  Stage read() && {
    records_.resize(number());
    values_.resize(records_.size());
    for (auto& [record, form] : records_) {
      record = read_record();
      if (number() != 0) form = read_form();
    }
    for (const size_t id : ids()) values_.at(id) = b_.input(records_.at(id).first.type);
    for (size_t left = number(); left > 0; --left) read_node();
    Values outputs = operands();
    return {std::move(b_).finish(std::move(outputs)), std::move(weights_)};
  }

 private:
  std::string bytes() {
    const size_t end = rest_.find(' ');
    if (end == std::string_view::npos) fail(ErrorCode::kBackendFailed, "the transcript is cut short");
    std::string data(end / 2, 0);
    for (size_t i = 0; i < data.size(); ++i)
      data[i] = static_cast<char>((rest_[2 * i] - 'a') * 16 + rest_[2 * i + 1] - 'a');
    rest_.remove_prefix(end + 1);
    return data;
  }

  template <class T>
  void field(T& part) {
    const std::string data = bytes();
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (data.size() != sizeof part) fail(ErrorCode::kBackendFailed, "the transcript is from another version");
      std::memcpy(static_cast<void*>(&part), data.data(), sizeof part);
    } else {
      part.resize(data.size() / sizeof part[0]);
      data.copy(reinterpret_cast<char*>(part.data()), part.size() * sizeof part[0]);
    }
  }

  size_t number() {
    size_t value = 0;
    field(value);
    return value;
  }

  std::vector<size_t> ids() {
    std::vector<size_t> list(number());
    for (size_t& id : list) id = number();
    return list;
  }

  Record read_record() {
    Record record;
    DType dtype{};
    field(record.type.shape);
    field(dtype);
    record.type.element = dtype;
    if (number() != 0) {
      Quantization quantization;
      field(quantization.scales);
      field(quantization.zero_points);
      quantization.axis = number();
      quantization.ties_to_even = number() != 0;
      record.type.element = {dtype, std::move(quantization)};
    }
    record.place = number();
    if (record.place != 0) record.data = bytes();
    return record;
  }

  Form read_form() {
    Form form;
    for (Record* part : {&form.values, &form.scales, &form.zero_points}) *part = read_record();
    field(form.block);
    form.is_rounded = number() != 0;
    form.transposed_rows = static_cast<int64_t>(number());
    return form;
  }

  void read_node() {
    const std::string label = bytes();
    Op op = op_of_kind(number());
    std::visit([&](auto& kind) { for_each_field(kind, [&](auto& part) { field(part); }); }, op);
    Bounds bounds;
    field(bounds);
    b_.set_label(label);
    const Values in = operands();
    const std::vector<size_t> outputs = ids();
    if (std::holds_alternative<Opaque>(op)) unsupported(label, ": it has no shader");
    if (std::holds_alternative<Scan>(op)) unsupported(label, ": its loop is too long to write out, or has no shader");
    // A composite's definition is a function of the other wasm file.
    const auto* options = std::get_if<Attention>(&op);
    values_.at(outputs.at(0)) = options != nullptr
                                    ? attention(b_, in[0], in[1], in[2], in.size() > 3 ? in[3] : Value(), *options)
                                    : b_.emit(op, in, {records_.at(outputs[0]).first.type}, bounds)[0];
  }

  Values operands() {
    Values list;
    for (const size_t id : ids()) {
      const auto& [record, form] = records_.at(id);
      if (!values_[id]) values_[id] = form && is_kept(*form) ? widened(*form, record.type) : constant(record);
      list.push_back(values_[id]);
    }
    return list;
  }

  Value constant(const Record& record) {
    if (record.type.count() <= 1)
      return b_.constant(Tensor{record.type, Bytes::copy_of(record.data.data(), record.data.size())});
    weights_.push_back({record.place - 1, record.data});
    return b_.input(record.type);
  }

  static bool is_kept(const Form& form) {
    const TensorType& stored = form.values.type;
    const auto is_usable = [](const Record& part) { return size_of(part.type.dtype()) <= 4; };
    return std::cmp_greater_equal(stored.count(), kLeastStoredCount) && size_of(stored.dtype()) <= 2 &&
           is_usable(form.scales) && is_usable(form.zero_points);
  }

  Value widened(const Form& form, const TensorType& type) {
    const auto floats = [&](const Record& part) { return b_.convert(constant(part), DType::kFloat32); };
    Value x = floats(form.values);
    const auto spread = [&](const Record& part) {
      if (part.type.count() == 1) return b_.reshape(floats(part), {});
      Shape blocks = x.shape();
      for (size_t axis = 0; axis < blocks.size(); ++axis) blocks[axis] = divide_up(blocks[axis], form.block[axis]);
      return spread_over_blocks(b_, b_.reshape(floats(part), blocks), form.block, x.shape());
    };
    if (form.zero_points.place != 0) x = b_.sub(x, spread(form.zero_points));
    if (form.scales.place != 0) x = b_.mul(x, spread(form.scales));
    if (form.is_rounded) x = b_.convert(x, DType::kFloat16);
    if (form.transposed_rows != 0) x = b_.swap_last_axes(b_.reshape(x, {form.transposed_rows, -1}));
    return b_.convert(b_.reshape(x, type.shape), type.element);
  }

  std::string_view rest_;
  std::vector<std::pair<Record, std::optional<Form>>> records_;
  // By the id that a value has in the core.
  Values values_;
  std::vector<Weight> weights_;
  Builder b_;
};

}  // namespace

Stage read_stage(std::string_view transcript) { return Reader(transcript).read(); }

}  // namespace tensorlane::webgpu
