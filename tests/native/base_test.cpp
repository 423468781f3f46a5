// 16-bit floats, messages and JSON.
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <limits>
#include <random>
#include <utility>

#include "base/float16.h"
#include "base/json.h"
#include "support.h"

namespace tensorlane {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

using Encodings = std::vector<std::pair<double, uint16_t>>;

// The expected bits are NumPy's.
TEST(Float16, RoundsToNearestWithTiesToEven) {
  const Encodings encodings{
      {0.0, 0x0000},
      {-0.0, 0x8000},
      {1, 0x3C00},
      {-2, 0xC000},
      {0.1, 0x2E66},
      {1 + 0x1p-11, 0x3C00},
      {1 + 0x1p-11 + 0x1p-40, 0x3C01},  // Going through float32 would make this a tie.
      {1 + 0x3p-11, 0x3C02},
      {2 - 0x1p-12, 0x4000},
      {65519.9, 0x7BFF},
      {65520, 0x7C00},
      {-kInfinity, 0xFC00},
      {0x1p-14 - 0x1p-25, 0x0400},
      {0x1p-24, 0x0001},
      {0x1p-25, 0x0000},
      {0x3p-25, 0x0002},
  };
  for (const auto& [value, bits] : encodings) EXPECT_EQ(Float16::nearest(value).bits, bits) << value;
  EXPECT_TRUE(std::isnan(Float16::nearest(kNan).widen()));
}

// The value of a binary16, as IEEE 754 defines it.
double defined_value(int bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  const double sign = bits >= 0x8000 ? -1 : 1;
  if (exponent == 31) return fraction == 0 ? sign * kInfinity : kNan;
  return sign * (exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25));
}

TEST(Float16, HoldsEveryValueExactly) {
  for (int bits = 0; bits <= 0xFFFF; ++bits) {
    const double expected = defined_value(bits);
    const double widened = Float16{static_cast<uint16_t>(bits)}.widen();
    if (std::isnan(expected)) {
      ASSERT_TRUE(std::isnan(widened)) << bits;
    } else {
      ASSERT_EQ(widened, expected) << bits;
      ASSERT_EQ(Float16::nearest(expected).bits, bits);
    }
  }
}

// The expected bits are those of ml_dtypes.
TEST(BFloat16, RoundsToNearestWithTiesToEven) {
  const Encodings encodings{
      {1, 0x3F80},          {-0.0, 0x8000},    {0.1, 0x3DCD},    {1 + 0x1p-8, 0x3F80}, {1 + 0x3p-8, 0x3F82},
      {2 - 0x1p-9, 0x4000}, {3.39e38, 0x7F7F}, {3.4e38, 0x7F80}, {-kInfinity, 0xFF80}, {0x1p-133, 0x0001},
  };
  for (const auto& [value, bits] : encodings) EXPECT_EQ(BFloat16::nearest(value).bits, bits) << value;
  EXPECT_TRUE(std::isnan(BFloat16::nearest(kNan).widen()));
}

TEST(BFloat16, Widens) {
  const Encodings encodings{{1, 0x3F80}, {-3.140625, 0xC049}, {0x1p-133, 0x0001}, {kInfinity, 0x7F80}};
  for (const auto& [value, bits] : encodings) EXPECT_EQ(BFloat16{bits}.widen(), value) << bits;
}

TEST(Text, JoinsValuesOfManyTypes) {
  EXPECT_EQ(text("a ", std::string("b "), -3, " ", 0.5, " ", Ints{1, -2}, Ints{}), "a b -3 0.5 [1,-2][]");
  EXPECT_EQ(text(INT64_MIN), "-9223372036854775808");
  EXPECT_EQ(text(TensorType{{DType::kInt8, 0.5F, 0}, {2, 3}}), "quantized int8[2,3]");
}

TEST(Text, WritesNumbersAsPrintfDoes) {
  std::vector<double> numbers{0., -0., HUGE_VAL, -HUGE_VAL, NAN, 999999999.4, 999999999.6, 0.000099999999996};
  for (int exponent = -1074; exponent < 1024; ++exponent) numbers.push_back(std::ldexp(1, exponent));
  for (int exponent = -320; exponent < 309; ++exponent) {
    const double power = std::pow(10., exponent);
    numbers.insert(numbers.end(), {power, std::nextafter(power, 0), 0.999999 * power, -1.5 * power});
  }
  std::mt19937_64 random(numbers.size());
  for (int i = 0; i < 5000; ++i) {
    numbers.push_back(std::bit_cast<float>(static_cast<uint32_t>(random())));
    numbers.push_back(std::bit_cast<double>(random()));
  }
  for (const double number : numbers) {
    std::array<char, 32> expected{};
    std::snprintf(expected.data(), expected.size(), "%.9g", number);
    ASSERT_EQ(text(number), expected.data());
  }
}

TEST(Text, QuotesAsJsonDoes) {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"", R"("")"},
      {R"(say "hi")", R"("say \"hi\"")"},
      {R"(a\b)", R"("a\\b")"},
      {"\n\x1b[2J", R"("\u000a\u001b[2J")"},
      {{'a', '\0', 'b'}, R"("a\u0000b")"},
      {"größe", R"("größe")"},
  };
  for (const auto& [raw, quoted] : rows) EXPECT_EQ(quote(raw), quoted);
}

TEST(Json, WritesEachKindOfValue) {
  const std::vector<std::pair<Json, std::string>> rows{
      {Json(), "null"},
      {true, "true"},
      {-7, "-7"},
      {0.25, "0.25"},
      {0.1F, "0.100000001"},
      {kInfinity, "1e999"},
      {-kInfinity, "-1e999"},
      {kNan, R"("NaN")"},
      {"a\"b", R"("a\"b")"},
      {Ints{}, "[]"},
      {std::vector<Ints>{{1, 2}, {}}, "[[1,2],[]]"},
      {Json::object(), "{}"},
      {Json::object({{"a\n", Json::array({1, "x"})}, {"b", false}}), R"({"a\u000a":[1,"x"],"b":false})"},
  };
  for (const auto& [json, expected] : rows) EXPECT_EQ(json.str(), expected);
}

TEST(Json, GrowsInPlace) {
  Json list = Json::array();
  list.push(1);
  list.push(Json::array());
  Json object = Json::object({{"first", 0}});
  object.set("list", list);
  EXPECT_EQ(object.str(), R"({"first":0,"list":[1,[]]})");
}

}  // namespace
}  // namespace tensorlane
