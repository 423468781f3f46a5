// How JavaScript calls the core, as js/wasm/calls.ts does. It gives up to four numbers, and gets one back. A text goes
// the other way through a callback.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace tensorlane {

// Hands JavaScript a text: the result of the current call, or the code and then the message of its failure.
void tell(std::string_view text);
// Gives what the function that JavaScript passed to the current call makes of a text.
double ask(std::string_view text);

using Numbers = std::array<double, 4>;

// A parameter that is a reference is passed as an address.
template <class Parameter>
Parameter argument_from(double number) {
  if constexpr (std::is_reference_v<Parameter>) {
    return *std::bit_cast<std::remove_reference_t<Parameter>*>(static_cast<uintptr_t>(number));
  } else {
    return static_cast<Parameter>(number);
  }
}

template <class Result, class... Parameters>
double call_with(Result (*function)(Parameters...), const Numbers& numbers) {
  const auto call = [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return function(argument_from<Parameters>(std::get<kIndex>(numbers))...);
  };
  constexpr std::index_sequence_for<Parameters...> kIndices;
  if constexpr (std::is_void_v<Result>) {
    call(kIndices);
    return 0;
  } else if constexpr (std::is_same_v<Result, std::string>) {
    tell(call(kIndices));
    return 0;
  } else {
    return static_cast<double>(call(kIndices));
  }
}

}  // namespace tensorlane
