#include "base/text.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/budget.h"

namespace tensorlane {
namespace {

// This many digits identify a float32.
constexpr int kDigits = 9;

// Rounds `number` times 10 to the power of `shift`.
int64_t shifted(double number, int shift) {
  // The least doubles need more than the greatest power.
  constexpr int kMostShift = 300;
  if (shift > kMostShift) return shifted(number * std::pow(10., kMostShift), shift - kMostShift);
  const double power = std::pow(10., std::abs(shift));
  return static_cast<int64_t>(std::nearbyint(shift < 0 ? number / power : number * power));
}

void append_positive(std::string& out, double number) {
  // The estimate is right, or one too low.
  auto exponent = static_cast<int>(std::floor(std::log(number) * std::numbers::log10e - 1e-6));
  std::string digits = text(shifted(number, kDigits - 1 - exponent));
  while (digits.size() > kDigits) digits = text(shifted(number, kDigits - 1 - ++exponent));
  const bool is_scientific = exponent < -4 || exponent >= kDigits;
  const int place = is_scientific ? 0 : exponent;
  digits.insert(0, std::max(-place, 0), '0');
  digits.insert(std::max(place, 0) + 1, 1, '.');
  while (digits.back() == '0') digits.pop_back();
  if (digits.back() == '.') digits.pop_back();
  out += digits;
  if (is_scientific) out += text(exponent < 0 ? "e-" : "e+", std::abs(exponent) < 10 ? "0" : "", std::abs(exponent));
}

}  // namespace

void append(std::string& out, std::string_view text) { out += text; }

void append(std::string& out, int64_t number) { out += std::to_string(number); }

// It writes what printf's "%.9g" does, without adding printf to the download.
void append(std::string& out, double number) {
  if (std::signbit(number)) out += '-';
  if (std::isfinite(number) && number != 0) return append_positive(out, std::abs(number));
  out += number == 0 ? "0" : (std::isnan(number) ? "nan" : "inf");
}

void append(std::string& out, std::span<const int64_t> numbers) {
  out += '[';
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (i > 0) out += ',';
    // A long list is cut short. Shapes and geometries, which are parts of cache keys, are far shorter than this.
    if (i == 256) {
      out += "...";
      break;
    }
    append(out, numbers[i]);
  }
  out += ']';
}

std::string join(std::initializer_list<Piece> pieces) {
  std::string out;
  for (const Piece& piece : pieces) piece.append_to(out);
  return out;
}

std::string quote(std::string_view raw) {
  constexpr std::string_view kHex = "0123456789abcdef";
  charge_work(32 * static_cast<double>(raw.size()));
  std::string out = "\"";
  for (const char c : raw) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20) {
      out += {'\\', 'u', '0', '0', kHex[byte / 16], kHex[byte % 16]};
      continue;
    }
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  return out + '"';
}

}  // namespace tensorlane
