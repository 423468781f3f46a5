// Joins values into messages. It stands in for std::format, which would add about 100 KB to the download.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace tensorlane {

// Overload `append` beside a type to make it printable.
void append(std::string& out, std::string_view text);
void append(std::string& out, int64_t number);
void append(std::string& out, double number);
void append(std::string& out, std::span<const int64_t> numbers);
template <std::integral T>
void append(std::string& out, T number) {
  append(out, static_cast<int64_t>(number));
}

// A borrowed printable value. Erasing its type keeps the code at each of the many call sites small.
class Piece {
 public:
  Piece(const char* text) : value_(text), append_(append_literal) {}
  template <class T>
  Piece(const T& value)
      : value_(&value), append_([](std::string& out, const void* p) { append(out, *static_cast<const T*>(p)); }) {}

  void append_to(std::string& out) const { append_(out, value_); }

 private:
  static void append_literal(std::string& out, const void* text) { out += static_cast<const char*>(text); }

  const void* value_;
  void (*append_)(std::string&, const void*);
};

std::string join(std::initializer_list<Piece> pieces);

template <class... Parts>
std::string text(const Parts&... parts) {
  return join({Piece(parts)...});
}

// Gives a JSON string literal. Use it for all text from a model, so that control characters stay visible and inert.
std::string quote(std::string_view raw);

}  // namespace tensorlane
