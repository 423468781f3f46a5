// Writes one compute shader. Nothing of a model but its shapes gets into the text: names are numbered, and all other
// numbers are parameters, so layers of one shape share a pipeline.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backends/webgpu/planner/adapter.h"
#include "backends/webgpu/planner/index.h"
#include "base/text.h"
#include "graph/graph.h"

namespace tensorlane::webgpu {

// An expression of WGSL that can be an operand as it is.
using Term = std::string;

// A position that may be outside its axis. `index` is then some position that is inside.
struct Guarded {
  Index index;
  // It is empty if the position is always inside, and "false" if it never is.
  Term condition;
};

Term both(const Term& a, const Term& b);
// Gives `inside` where the condition holds.
Term choose(const Term& condition, const Term& inside, const Term& outside);

// Gives the largest power of 2 that is not over a positive count.
constexpr int64_t power_below(int64_t count) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(count)));
}

class Shader {
 public:
  struct Binding {
    // There is none for the status, in which a shader reports bad data.
    Value value;
    std::string_view element;
    bool is_weight;
  };

  explicit Shader(const Adapter& adapter) : adapter_(adapter) {}

  const Adapter& adapter() const { return adapter_; }

  template <class... Parts>
  void line(const Parts&... parts) {
    code_ += text(parts..., "\n");
  }
  // Starts a block after its header. What is named in a block is forgotten when it closes.
  template <class... Parts>
  void open(const Parts&... header) {
    line(header..., " {");
    scopes_.emplace_back();
  }
  void open_if(const Term& condition) { open("if (", condition.empty() ? "true" : condition, ")"); }
  void close();
  // Opens a loop of a new variable from `first` up to `count`, and gives that variable.
  Index loop(int64_t count, const Index& first = 0, int64_t step = 1);
  // Opens the entry point, and gives the number of the workgroup. `thread` is then the thread's number within it.
  Index begin(int64_t groups, int64_t threads);
  Index thread() const { return {"thread", threads_}; }
  // The same for a kernel whose threads do not work together. It gives the thread's number among all.
  Index begin_threads(int64_t count);

  // Names an expression that reads nothing that changes, unless an open block has already.
  template <class... Parts>
  Term let(const Parts&... parts) {
    return name(text(parts...));
  }
  // Declares a variable.
  Term var(const Term& initial);
  // Declares an array in workgroup memory.
  Term shared(std::string_view type, int64_t count);

  // Looks up what an open block has remembered.
  const Term* recall(const std::string& key) const;
  const Term& remember(const std::string& key, Term term) { return scopes_.back()[key] = std::move(term); }

  // These need an index that is not negative.
  Index quotient(const Index& index, int64_t divisor);
  Index remainder(const Index& index, int64_t divisor);
  // Gives the coordinates of a position in a shape.
  std::vector<Index> coordinates(const Index& index, const Shape& shape);
  // Gives the offset of that position in an array with other strides.
  Index restride(const Index& index, const Shape& shape, const Ints& strides);
  Guarded within(const Index& index, int64_t size);

  // Gives a u32 from the uniform buffer. Calls with one owner and part give the same one.
  Term parameter(const void* owner, int part, uint32_t bits);
  // Gives the name of an array of `element` that holds the value.
  Term bind(Value value, std::string_view element, bool is_weight = false);
  void enable_subgroups() { has_subgroups_ = true; }

  std::string source() const;
  const std::vector<Binding>& bindings() const { return bindings_; }
  const std::vector<uint32_t>& parameters() const { return parameters_; }
  // The workgroups to dispatch along x and y.
  Ints grid() const;

 private:
  Term name(const std::string& expression);
  Term fresh() { return text("v", names_++); }

  const Adapter& adapter_;
  std::string declarations_;
  std::string code_;
  std::vector<std::map<std::string, Term>> scopes_{1};
  std::vector<Binding> bindings_;
  std::vector<uint32_t> parameters_;
  std::vector<std::pair<const void*, int>> parameter_keys_;
  int64_t names_ = 0;
  int64_t groups_ = 1;
  int64_t threads_ = 1;
  bool has_subgroups_ = false;
};

}  // namespace tensorlane::webgpu
