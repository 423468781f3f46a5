// The functions that JavaScript provides, in js/entries/vision/codecs/instance.ts. Each decoder is an export that takes
// a whole file, calls `plan`, and then calls `deliver`.
#pragma once

#include <cstdint>

#define CODECS_IMPORT(name) extern "C" __attribute__((import_module("host"), import_name(#name)))
#define CODECS_EXPORT(name) extern "C" __attribute__((export_name(#name)))

// Throws through the decoder, and nothing is cleaned up: the instance is not used again.
CODECS_IMPORT(fail) __attribute__((noreturn)) void fail(const char* reason);

// Refuses a size that is empty or too large. Otherwise it gives the whole number by which each side is to be reduced.
CODECS_IMPORT(plan) int plan(uint32_t width, uint32_t height);

// Takes a copy of the RGBA pixels. The image ends at `right` and `bottom`, which may be within the last column and row.
CODECS_IMPORT(deliver) void deliver(const void* pixels, int width, int height, double right, double bottom);

namespace codecs {

constexpr const char* kCutOff = "it is cut off";
constexpr const char* kDamaged = "it is damaged";
constexpr const char* kNoMemory = "there is not enough memory";

struct Pixel {
  uint8_t red, green, blue, alpha;
};

constexpr int reduced(int size, int reduction) { return (size + reduction - 1) / reduction; }

}  // namespace codecs
