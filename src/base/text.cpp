#include "base/text.h"

#include <array>
#include <cstdio>

#include "base/budget.h"

namespace tensorlane {

void append(std::string& out, std::string_view text) { out += text; }

void append(std::string& out, int64_t number) { out += std::to_string(number); }

void append(std::string& out, double number) {
  // Nine digits identify a float32.
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.9g", number);
  out += digits.data();
}

void append(std::string& out, std::span<const int64_t> numbers) {
  out += '[';
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (i > 0) out += ',';
    // Shapes and geometries, which are parts of keys, are far shorter.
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
