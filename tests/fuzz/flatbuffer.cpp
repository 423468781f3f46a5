#include <flatbuffers/flatbuffers.h>

#include <array>
#include <cmath>

#include "base/bytes.h"
#include "base/error.h"
#include "codecs.h"
#include "layout.h"

namespace tensorlane::fuzz {
namespace {

using Kind = Tree::Kind;
using reflection::BaseType;

// The `integer` of a list that the file has, which is then written even if it is empty.
constexpr int64_t kPresent = 1;

// Calls `use` with a zero of the scalar's type.
template <class Use>
auto with_scalar(BaseType type, Use use) {
  switch (type) {
    case reflection::Byte: return use(int8_t{});
    case reflection::Short:
    case reflection::UShort: return use(uint16_t{});
    case reflection::Int:
    case reflection::UInt: return use(int32_t{});
    case reflection::Long:
    case reflection::ULong: return use(int64_t{});
    case reflection::Float: return use(float{});
    case reflection::Double: return use(double{});
    default: return use(uint8_t{});
  }
}

template <class T>
T scalar_of(const Tree& tree) {
  if constexpr (std::is_integral_v<T>) return static_cast<T>(tree.integer);
  return static_cast<T>(tree.real);
}

const Layout& layout_of(const Field& field, const Tree& record) {
  static const Layout empty;
  const auto found = field.tables.find(field.type == reflection::Union ? record[field.name + "_type"].integer : 0);
  return found == field.tables.end() ? empty : *found->second;
}

std::string_view identifier_of(std::string_view file) { return file.size() < 8 ? "" : file.substr(4, 4); }

// It checks each read itself, since the file need not be one that the verifier accepts.
class Reader {
 public:
  explicit Reader(std::string_view file) : file_(file) {}

  Tree root(const std::string& key) {
    const Layout* layout = root_layout(identifier_of(file_));
    if (layout == nullptr) invalid("unknown format");
    Tree tree = table(follow(0), *layout, key);
    tree.text = identifier_of(file_);
    return tree;
  }

 private:
  std::string_view bytes(size_t at, size_t size) {
    if (at > file_.size() || size > file_.size() - at || ++reads_ > 100'000) invalid("out of range");
    return file_.substr(at, size);
  }

  template <class T>
  T read(size_t at) {
    T value{};
    bytes(at, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  size_t follow(size_t at) { return at + read<uint32_t>(at); }

  Tree scalar(BaseType type, size_t at, const std::string& key) {
    if (type == reflection::Float) return {.kind = Kind::kReal, .key = key, .real = read<float>(at)};
    if (type == reflection::Double) return {.kind = Kind::kReal, .key = key, .real = read<double>(at)};
    const int64_t value = with_scalar(type, [&](auto zero) { return static_cast<int64_t>(read<decltype(zero)>(at)); });
    return {type == reflection::Bool ? Kind::kFlag : Kind::kInteger, key, value};
  }

  Tree list(const Field& field, size_t at) {
    const size_t length = read<uint32_t>(at);
    if (field.type == reflection::String || field.element == reflection::UByte) {
      const std::string_view stored = bytes(at + 4, length);
      if (field.name == "data" && root_layout(identifier_of(stored)) != nullptr) return Reader(stored).root(field.name);
      return {.kind = Kind::kText, .key = field.name, .text = std::string(stored)};
    }
    Tree tree{Kind::kList, field.name, kPresent};
    const size_t size = with_scalar(field.element, [](auto zero) { return sizeof zero; });
    for (size_t i = 0; i < length; ++i) {
      if (field.element == reflection::Obj) {
        tree.items.push_back(table(follow(at + 4 + 4 * i), *field.tables.at(0), field.name));
      } else if (field.element == reflection::String) {
        tree.items.push_back(list({field.name, reflection::String, reflection::None, 0}, follow(at + 4 + 4 * i)));
      } else {
        tree.items.push_back(scalar(field.element, at + 4 + size * i, field.name));
      }
    }
    return tree;
  }

  // A field that is absent is in the tree too, so that a mutation can give it a value.
  static Tree absent(const Field& field) {
    if (field.type == reflection::String || field.element == reflection::UByte) return {Kind::kText, field.name};
    switch (field.type) {
      case reflection::Obj:
      case reflection::Union: return {Kind::kNull, field.name};
      case reflection::Vector: return {Kind::kList, field.name};
      case reflection::Float:
      case reflection::Double: return {Kind::kReal, field.name};
      default: return {field.type == reflection::Bool ? Kind::kFlag : Kind::kInteger, field.name, field.fallback};
    }
  }

  Tree table(size_t at, const Layout& layout, const std::string& key) {
    const size_t vtable = at - read<int32_t>(at);
    Tree tree{Kind::kRecord, key};
    for (const auto& [slot, field] : layout) {
      const size_t entry = 4 + 2 * slot;
      const size_t offset = entry < read<uint16_t>(vtable) ? read<uint16_t>(vtable + entry) : 0;
      if (offset == 0) {
        tree.items.push_back(absent(field));
      } else if (field.type < reflection::String) {
        tree.items.push_back(scalar(field.type, at + offset, field.name));
      } else if (field.type <= reflection::Vector) {
        tree.items.push_back(list(field, follow(at + offset)));
      } else {
        tree.items.push_back(table(follow(at + offset), layout_of(field, tree), field.name));
      }
    }
    return tree;
  }

  std::string_view file_;
  size_t reads_ = 0;
};

class Writer {
 public:
  std::string root(const Tree& tree) {
    const Layout* layout = root_layout(tree.text);
    if (layout == nullptr) return {};
    builder_.Finish(Offset(table(tree, *layout)), tree.text.c_str());
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

 private:
  using Offset = flatbuffers::Offset<void>;

  // Gives 0 for a field to leave out.
  uint32_t out_of_line(const Field& field, const Tree& record) {
    const Tree& tree = record[field.name];
    if (field.type > reflection::Vector) return tree.kind == Kind::kNull ? 0 : table(tree, layout_of(field, record));
    if (field.type == reflection::String || field.element == reflection::UByte) {
      const std::string bytes = tree.kind == Kind::kRecord ? Writer().root(tree) : tree.text;
      return bytes.empty() ? 0 : builder_.CreateString(bytes).o;
    }
    if (tree.items.empty() && tree.integer != kPresent) return 0;
    if (field.element == reflection::Obj || field.element == reflection::String) {
      std::vector<Offset> items;
      for (const Tree& item : tree.items)
        items.emplace_back(field.element == reflection::Obj ? table(item, *field.tables.at(0))
                                                            : builder_.CreateString(item.text).o);
      return builder_.CreateVector(items).o;
    }
    return with_scalar(field.element, [&]<class T>(T /*zero*/) {
      std::vector<T> numbers;
      for (const Tree& item : tree.items) numbers.push_back(scalar_of<T>(item));
      return builder_.CreateVector(numbers).o;
    });
  }

  uint32_t table(const Tree& record, const Layout& layout) {
    std::map<int, uint32_t> offsets;
    for (const auto& [slot, field] : layout) {
      if (field.type >= reflection::String) offsets[slot] = out_of_line(field, record);
    }
    const uint32_t start = builder_.StartTable();
    for (const auto& [slot, field] : layout) {
      const auto entry = static_cast<flatbuffers::voffset_t>(4 + 2 * slot);
      const Tree& value = record[field.name];
      if (field.type >= reflection::String) {
        builder_.AddOffset(entry, Offset(offsets[slot]));
      } else if (value.kind != Kind::kNull) {
        with_scalar(field.type, [&]<class T>(T /*zero*/) {
          builder_.AddElement(entry, scalar_of<T>(value), static_cast<T>(field.fallback));
        });
      }
    }
    return builder_.EndTable(start);
  }

  flatbuffers::FlatBufferBuilder builder_;
};

// By TensorType, or 0 if its size does not follow from the shape.
constexpr std::array kBits{32, 16, 32, 8, 64, 0, 8, 16, 64, 8, 64, 128, 64, 32, 0, 32, 16, 4, 16};
constexpr double kMostRefitted = 1 << 14;

void refit(const Tree& tensor, std::vector<Tree>& buffers) {
  const auto type = static_cast<size_t>(tensor["type"].integer);
  const auto index = static_cast<size_t>(tensor["buffer"].integer);
  if (type >= kBits.size() || index >= buffers.size() || tensor["sparsity"].kind != Kind::kNull) return;
  double size = kBits[type] / 8.0;
  for (const Tree& axis : tensor["shape"].items) size *= static_cast<double>(axis.integer);
  Tree* data = buffers[index].find("data");
  if (data == nullptr || data->text.empty() || !std::isnormal(size) || size < 0 || size > kMostRefitted) return;
  const auto wanted = static_cast<size_t>(std::ceil(size));
  while (data->text.size() < wanted) data->text += data->text;
  data->text.resize(wanted);
}

}  // namespace

Tree read_flatbuffer(std::string_view file) {
  Tree tree = Reader(file).root("model");
  if (const auto size = static_cast<uint64_t>(tree["data_size"].integer); size > 0 && size <= file.size())
    tree.items.push_back({.kind = Kind::kText, .key = "data", .text = std::string(file.substr(file.size() - size))});
  return tree;
}

std::string write_flatbuffer(const Tree& tree) {
  std::string file = Writer().root(tree);
  if (tree["data_size"].kind == Kind::kNull) return file;
  file.resize((file.size() + Bytes::kAlignment - 1) / Bytes::kAlignment * Bytes::kAlignment);
  return file + tree["data"].text;
}

void refit_buffers(Tree& tree) {
  if (Tree* size = tree.find("data_size")) size->integer = std::ssize(tree["data"].text);
  Tree* buffers = tree.find("buffers");
  if (buffers == nullptr) return;
  for (const Tree& subgraph : tree["subgraphs"].items) {
    for (const Tree& tensor : subgraph["tensors"].items) refit(tensor, buffers->items);
  }
}

}  // namespace tensorlane::fuzz
