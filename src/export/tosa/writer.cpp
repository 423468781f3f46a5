#include "export/tosa/writer.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/error.h"

namespace tensorlane::tosa {
namespace {

// The most axes that TOSA's level 8K allows, which is also the most that Arm's reference model takes.
constexpr size_t kMostAxes = 6;
constexpr size_t kSmallConstant = 1024;
// FlatBuffers' offsets have 31 bits, and the tables need room too.
constexpr uint64_t kMostBytes = 2'000'000'000;

}  // namespace

Term Writer::add(TermData data) {
  if (data.type != Type::SHAPE) {
    if (data.shape.size() > kMostAxes) unsupported("it needs the shape ", data.shape, ", but TOSA has at most 6 axes");
    if (element_count(data.shape) == 0)
      unsupported("it needs the shape ", data.shape, ", but TOSA has no empty tensors");
  }
  return Term(&terms_.emplace_back(std::move(data)));
}

Term Writer::input(Type type, const Shape& shape) { return add({this, type, shape}); }

Term Writer::constant(Type type, const Shape& shape, const Bytes& data) {
  std::string key = text(static_cast<int>(type), shape);
  key += data.size() <= kSmallConstant ? data.view() : text(reinterpret_cast<uintptr_t>(data.data()));
  Term& term = constants_[key];
  if (!term) term = add({this, type, shape, type == Type::SHAPE ? Code::CONST_SHAPE : Code::CONST, {}, {}, data});
  return term;
}

Term Writer::sizes(const Ints& values) {
  const Bytes data = Bytes::uninitialized(values.size() * sizeof(int64_t));
  std::ranges::copy(values, data.as<int64_t>().begin());
  return constant(Type::SHAPE, {std::ssize(values)}, data);
}

Term Writer::emit(Code code, const Terms& operands, Type type, const Shape& shape, Attribute attribute) {
  return add({this, type, shape, code, operands, attribute});
}

flatbuffers::Offset<flatbuffers::Vector<int32_t>> Writer::list(const Ints& values) {
  return file_.CreateVector(std::vector<int32_t>(values.begin(), values.end()));
}

flatbuffers::Offset<flatbuffers::Vector<uint8_t>> Writer::blob(const Bytes& data) {
  if (uint64_t{file_.GetSize()} + data.size() > kMostBytes)
    fail(ErrorCode::kLimitExceeded, "A TOSA file cannot pass 2 GB");
  file_.ForceVectorAlignment(data.size(), 1, 8);
  return file_.CreateVector(data.as<uint8_t>().data(), data.size());
}

// Gives the terms that are the graph's outputs.
Terms Writer::name_terms(const std::vector<NamedTerm>& inputs, const std::vector<NamedTerm>& outputs) {
  std::set<std::string> taken;
  const auto claim = [&](Term term, std::string name, std::string_view suffix) {
    while (!taken.insert(name).second) name += suffix;
    term.data_->name = name;
  };
  for (const auto& [name, term] : inputs) claim(term, name.empty() ? "input" : name, "_");
  Terms results;
  for (auto [name, term] : outputs) {
    if (!term->name.empty() || term->data) term = emit(Code::IDENTITY, {term}, term.type(), term.shape());
    claim(results.emplace_back(term), name.empty() ? "output" : name, "_out");
  }
  for (const TermData& term : std::views::reverse(terms_)) {
    if (term.name.empty()) continue;
    for (const Term operand : term.operands) {
      if (operand->name.empty()) claim(operand, text("t", taken.size()), "_");
    }
  }
  return results;
}

flatbuffers::DetachedBuffer Writer::finish(const std::vector<NamedTerm>& inputs,
                                           const std::vector<NamedTerm>& outputs) && {
  const Terms results = name_terms(inputs, outputs);
  const auto names_of = [&](const Terms& terms) {
    std::vector<flatbuffers::Offset<flatbuffers::String>> names;
    for (const Term term : terms) names.push_back(file_.CreateSharedString(term->name));
    return file_.CreateVector(names);
  };
  const Attribute no_fields(file_.EndTable(file_.StartTable()));
  std::vector<flatbuffers::Offset<fb::TosaOperator>> operators;
  std::vector<flatbuffers::Offset<fb::TosaTensor>> tensors;
  std::vector<flatbuffers::Offset<fb::TosaShape>> shapes;
  for (TermData& term : terms_) {
    if (term.name.empty()) continue;
    const auto name = file_.CreateSharedString(term.name);
    const auto data = blob(term.data);
    if (term.type == Type::SHAPE) {
      shapes.push_back(fb::CreateTosaShape(file_, name, term.shape[0], data));
    } else {
      tensors.push_back(fb::CreateTosaTensor(file_, name, list(term.shape), term.type, data));
    }
    if (term.code == Code::UNKNOWN) continue;
    operators.push_back(fb::CreateTosaOperator(file_, term.code, static_cast<fb::Attribute>(term.code),
                                               term.attribute.IsNull() ? no_fields : term.attribute,
                                               names_of(term.operands), names_of({Term(&term)})));
  }
  Terms arguments;
  for (const NamedTerm& input : inputs) arguments.push_back(input.term);
  const auto main = file_.CreateString("main");
  const auto block = fb::CreateTosaBasicBlock(file_, main, file_.CreateVector(operators), file_.CreateVector(tensors),
                                              names_of(arguments), names_of(results), file_.CreateVector(shapes));
  const auto region = fb::CreateTosaRegion(file_, main, file_.CreateVector(&block, 1));
  const auto version = fb::CreateVersion(file_, 1, 0, 0, false);
  fb::FinishTosaGraphBuffer(file_, fb::CreateTosaGraph(file_, version, file_.CreateVector(&region, 1)));
  return file_.Release();
}

}  // namespace tensorlane::tosa
