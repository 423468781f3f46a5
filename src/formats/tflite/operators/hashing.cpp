// Operators that turn text and ids into features.
#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "formats/tflite/lowering.h"
#include "numerics/fingerprint.h"

namespace tensorlane::tflite {
namespace {

constexpr size_t kMostWordsInGram = 64;

// Each seed gives a bit: the sign of the weighted sum of the rows' hashes.
Value lsh_projection(Builder& b, const Operator& op) {
  const fb::LSHProjectionType type = op.options<fb::LSHProjectionOptions>().type();
  const Value seeds = op.input(0).require_dtype(DType::kFloat32);
  const Value rows = op.input(1);
  const auto [count, width] = seeds.dims<2>();
  const bool sparse = type == fb::LSHProjectionType::SPARSE;
  if (!sparse && type != fb::LSHProjectionType::DENSE) malformed("there is no such type of projection");
  if (width > 32 || rows.dim(0) == 0) invalid("cannot project ", rows.shape(), " with ", seeds.shape(), " seeds");
  if (rows.dtype() == DType::kString || rows.dtype() == DType::kInt4) unsupported("cannot hash ", rows.type());
  const Value weights =
      op.has_input(2) ? op.input(2).require_shape({rows.dim(0)}) : b.broadcast(b.scalar(1), {rows.dim(0)});
  const TensorType result{DType::kInt32, {sparse ? count : count * width}};
  return b.opaque_one({seeds, rows, weights}, result, [sparse, width](Tensors in, Tensors out) {
    const Reals factors = read_reals(in[2]);
    const size_t size = in[1].bytes.size() / factors.size();
    charge_work(static_cast<double>(in[0].count()) * static_cast<double>(factors.size()) *
                static_cast<double>(size + 32));
    // A sparse bucket is its number, followed by its bits.
    Ints buckets = sparse ? iota(out[0].count()) : Ints(out[0].count());
    for (size_t seed = 0; seed < in[0].count(); ++seed) {
      double score = 0;
      for (size_t row = 0; row < factors.size(); ++row) {
        const std::string key =
            text(in[0].bytes.view().substr(4 * seed, 4), in[1].bytes.view().substr(row * size, size));
        score += factors[row] * static_cast<double>(static_cast<int64_t>(fingerprint(key)));
      }
      int64_t& bucket = buckets[sparse ? seed / width : seed];
      bucket = 2 * bucket + (score > 0 ? 1 : 0);
    }
    write_integers(buckets, out[0]);
  });
}

struct Grams {
  // Lists the longer grams before the one that they start with.
  void extend(const std::string& gram, size_t last, int32_t length) {
    // The number of grams is exponential in their size.
    charge_work(256 + 4 * static_cast<double>(gram.size()));
    for (size_t next = last + 1; length < options.ngram_size() && next < words.size(); ++next) {
      if (std::cmp_greater(next - last - 1, options.max_skip_size())) break;
      extend(text(gram, " ", words[next]), next, length + 1);
    }
    if (length == options.ngram_size() || options.include_all_ngrams()) numbers.push_back(strings.intern(gram));
  }

  const fb::SkipGramOptions& options;
  StringTable& strings;
  std::vector<std::string> words{};
  Ints numbers{};
};

Value skip_gram(Builder& b, const Operator& op) {
  Grams grams{op.options<fb::SkipGramOptions>(), op.scope().interpret().strings()};
  const int32_t size = grams.options.ngram_size();
  if (size < 1 || std::cmp_greater(size, kMostWordsInGram)) unsupported("a gram cannot have ", size, " words");
  const Ints sentences = read_integers(op.input(0).require_dtype(DType::kString).constant().tensor());
  if (sentences.empty()) invalid("there is no sentence");
  const std::string_view sentence = grams.strings.at(sentences[0]);
  constexpr std::string_view kSpaces = " \t\n\v\f\r";
  size_t start = sentence.find_first_not_of(kSpaces);
  while (start != std::string_view::npos) {
    const size_t end = sentence.find_first_of(kSpaces, start);
    grams.words.emplace_back(sentence.substr(start, end - start));
    start = sentence.find_first_not_of(kSpaces, end);
  }
  if (std::ssize(grams.words) >= size) {
    for (size_t first = 0; first < grams.words.size(); ++first) grams.extend(grams.words[first], first, 1);
  }
  return b.constant(Tensor::of_integers({DType::kString, {std::ssize(grams.numbers)}}, grams.numbers));
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::LSH_PROJECTION, lsh_projection},
    {Code::SKIP_GRAM, skip_gram},
});

}  // namespace

Family hashing_operators() { return kOperators; }

}  // namespace tensorlane::tflite
