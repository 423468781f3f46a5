// libFuzzer's entry points. The seeds that scripts/fuzz.js gives decide which format is fuzzed.
#include <algorithm>
#include <cstdlib>
#include <new>
#include <span>

#include "base/error.h"
#include "codecs.h"
#include "targets.h"

namespace tensorlane::fuzz {
namespace {

bool is_attempting = false;

Tree read_tree(std::string_view file) { return is_onnx(file) ? read_onnx(file) : read_flatbuffer(file); }

// Gives the size of the changed file, or 0 if it has no tree or does not fit.
template <class Change>
size_t rewrite(std::string_view file, std::span<uint8_t> out, unsigned seed, Change change) {
  try {
    Random random(seed);
    Tree tree = read_tree(file);
    change(tree, random);
    const bool refits = random() % 8 != 0;
    if (refits && !is_onnx(file)) refit_buffers(tree);
    const std::string changed = is_onnx(file) ? write_onnx(tree, refits) : write_flatbuffer(tree);
    if (changed.size() > out.size()) return 0;
    std::ranges::copy(changed, out.begin());
    return changed.size();
  } catch (const Error&) {
    return 0;
  }
}

std::string_view view_of(const uint8_t* data, size_t size) { return {reinterpret_cast<const char*>(data), size}; }

// Running out of memory is a path to be tried too, and with a low ceiling it is tried often.
void* allocate(size_t size) {
  return is_attempting && size > size_t{1} << 22 ? nullptr : std::malloc(std::max<size_t>(size, 1));
}

}  // namespace
}  // namespace tensorlane::fuzz

using namespace tensorlane::fuzz;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the standard library's names are reserved.
void* operator new(size_t size) {
  void* memory = allocate(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept { return allocate(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose the names.
extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  is_attempting = true;
  try_file(view_of(data, size));
  is_attempting = false;
  return 0;
}

// One mutation in eight is of raw bytes, for the verifier. So are all those of a file that has no tree.
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  const auto change = [](Tree& tree, Random& random) {
    do {
      mutate(tree, random);
    } while (random() % 3 == 0);
  };
  const size_t changed = seed % 8 == 0 ? 0 : rewrite(view_of(data, size), {data, most}, seed, change);
  return changed > 0 ? changed : LLVMFuzzerMutate(data, size, most);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* other, size_t other_size,
                                 uint8_t* out, size_t most, unsigned seed) {
  return rewrite(view_of(data, size), {out, most}, seed, [&](Tree& tree, Random& random) {
    Tree donor = read_tree(view_of(other, other_size));
    graft(tree, donor, random);
  });
}
}
// NOLINTEND(readability-identifier-naming)
