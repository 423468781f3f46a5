// Positions in a shader, as sums whose parts have known ranges.
//
// Most divisions and checks of bounds fold away because of those ranges. The four lanes of a thread differ only in the
// constant, so they share their arithmetic, and a load can tell that they lie in one vector.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tensorlane::webgpu {

// A shader computes it in u32, which gives the right number whenever the whole is not negative.
struct Index {
  struct Term {
    // An identifier of type u32, whose value is from `least` to `most`.
    std::string name;
    int64_t least;
    int64_t most;
    int64_t factor = 1;

    bool operator==(const Term&) const = default;
  };

  Index(int64_t number = 0) : constant(number) {}
  // A variable that is less than `count`.
  Index(const std::string& name, int64_t count);

  int64_t least() const;
  int64_t most() const;
  // Whether every factor is a multiple of `step`, so that the remainder of a division by it is constant.
  bool moves_by(int64_t step) const;

  bool operator==(const Index&) const = default;

  // They are sorted by name.
  std::vector<Term> terms;
  int64_t constant = 0;
};

Index operator+(Index a, const Index& b);
Index operator*(Index a, int64_t factor);
inline Index operator-(const Index& a, const Index& b) { return a + b * -1; }

// An index as `step * high + low`, where `low` has the terms that are no multiples of the step.
struct IndexSplit {
  IndexSplit(const Index& index, int64_t step);

  Index high;
  Index low;
};

// Writes it as an expression of WGSL.
void append(std::string& out, const Index& index);

}  // namespace tensorlane::webgpu
