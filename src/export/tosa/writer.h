// Collects TOSA's tensors and operators, and writes them as a file. It knows the format, and no operator's meaning.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "graph/shape.h"
#include "tosa_generated.h"  // IWYU pragma: export

namespace tensorlane::tosa {

using Code = fb::Op;
using Type = fb::DType;
using Attribute = flatbuffers::Offset<void>;

class Writer;
struct TermData;

// A tensor of the TOSA graph, which is valid while its writer lives. A default-constructed term stands for none.
class Term {
 public:
  Term() = default;
  explicit Term(TermData* data) : data_(data) {}

  explicit operator bool() const { return data_ != nullptr; }
  const TermData* operator->() const { return data_; }

  Writer& writer() const;
  Type type() const;
  const Shape& shape() const;
  size_t rank() const { return shape().size(); }

 private:
  friend class Writer;

  TermData* data_ = nullptr;
};

using Terms = std::vector<Term>;

struct TermData {
  Writer* writer;
  Type type;
  Shape shape;
  // The operator that computes the term. An input has none.
  Code code = Code::UNKNOWN;
  Terms operands{};
  Attribute attribute{};
  // The bytes of a constant.
  Bytes data{};
  // The name stays empty until the term is known to be needed.
  std::string name{};
};

inline Writer& Term::writer() const { return *data_->writer; }
inline Type Term::type() const { return data_->type; }
inline const Shape& Term::shape() const { return data_->shape; }

struct NamedTerm {
  std::string name;
  Term term;
};

// Each call that makes a term throws `unsupported` if TOSA cannot have its shape.
class Writer {
 public:
  Term input(Type type, const Shape& shape);
  // Small constants that are equal become one, as do those that share their memory.
  Term constant(Type type, const Shape& shape, const Bytes& data);
  // Makes an operand that holds sizes or positions.
  Term sizes(const Ints& values);
  Term emit(Code code, const Terms& operands, Type type, const Shape& shape, Attribute attribute = {});

  // These serve to write attributes, and the lists in them.
  flatbuffers::FlatBufferBuilder& file() { return file_; }
  flatbuffers::Offset<flatbuffers::Vector<int32_t>> list(const Ints& values);
  flatbuffers::Offset<flatbuffers::Vector<uint8_t>> blob(const Bytes& data);

  // Writes the file, leaving out what no output depends on. A name that is empty or taken is changed.
  flatbuffers::DetachedBuffer finish(const std::vector<NamedTerm>& inputs, const std::vector<NamedTerm>& outputs) &&;

 private:
  Term add(TermData data);
  Terms name_terms(const std::vector<NamedTerm>& inputs, const std::vector<NamedTerm>& outputs);

  flatbuffers::FlatBufferBuilder file_;
  std::deque<TermData> terms_;
  std::map<std::string, Term> constants_;
};

}  // namespace tensorlane::tosa
