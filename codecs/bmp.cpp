// BMP, which is rows of pixels after a header, and has no library of its own. Where the format is vague, this does as
// Chromium does.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <span>
#include <vector>

#include "canvas.h"

namespace codecs {
namespace {

using Bytes = std::span<const uint8_t>;
using Palette = std::array<Pixel, 256>;

constexpr uint32_t kPlain = 0, kRuns8 = 1, kRuns4 = 2, kMasks = 3, kMasksWithAlpha = 6;

// The header that describes the image starts here. Its size tells its version.
constexpr uint32_t kInfo = 14;
constexpr uint32_t kOs2Size = 12, kWindowsSize = 40, kSizeWithAlpha = 56;

Bytes part(Bytes file, uint64_t offset, uint64_t size) {
  if (offset + size > file.size()) fail(kCutOff);
  return file.subspan(offset, size);
}

uint32_t number_at(Bytes file, uint64_t offset, size_t size = 4) {
  uint32_t number = 0;
  std::memcpy(&number, part(file, offset, size).data(), size);
  return number;
}

struct Header {
  uint32_t size, width, height, bits, compression, colours, start;
  bool is_top_down;
};

Header read_header(Bytes file) {
  Header header{};
  header.start = number_at(file, 10);
  header.size = number_at(file, kInfo);
  if (header.size == kOs2Size) {
    header.width = number_at(file, 18, 2);
    header.height = number_at(file, 20, 2);
    header.bits = number_at(file, 24, 2);
  } else {
    if (!std::ranges::count(std::array{40u, 52u, 56u, 64u, 108u, 124u}, header.size)) fail("its header is unknown");
    const int64_t height = static_cast<int32_t>(number_at(file, 22));
    header.width = number_at(file, 18);
    header.height = std::abs(height);
    header.is_top_down = height < 0;
    header.bits = number_at(file, 28, 2);
    header.compression = number_at(file, 30);
    header.colours = number_at(file, 46);
  }
  const auto has_bits = [&](auto... allowed) { return ((header.bits == allowed) || ...); };
  bool is_sound = header.start >= kInfo + header.size;
  switch (header.compression) {
    case kPlain: is_sound &= has_bits(1u, 2u, 4u, 8u, 16u, 24u, 32u); break;
    case kRuns8: is_sound &= has_bits(8u); break;
    case kRuns4: is_sound &= has_bits(4u); break;
    case kMasks:
    case kMasksWithAlpha: is_sound &= has_bits(16u, 32u); break;
    default: fail("only plain and run-length files are supported, not those that hold a JPEG or a PNG");
  }
  if (!is_sound) fail(kDamaged);
  return header;
}

Palette read_palette(Bytes file, const Header& header) {
  const uint32_t first = kInfo + header.size, step = header.size == kOs2Size ? 3 : 4, most = 1u << header.bits;
  const uint32_t count = std::min({header.colours > 0 ? header.colours : most, most, (header.start - first) / step});
  if (count == 0) fail("it has no palette");
  Palette palette{};
  palette.fill({0, 0, 0, 255});
  for (uint32_t index = 0; index < count; ++index) {
    const Bytes colour = part(file, first + index * step, 3);
    palette[index] = {colour[2], colour[1], colour[0], 255};
  }
  return palette;
}

// The bits of a pixel that hold one channel.
class Field {
 public:
  explicit Field(uint32_t mask) : mask_(mask) {
    if (mask == 0) return;
    const uint32_t ones = mask >> std::countr_zero(mask);
    if ((ones & (ones + 1)) != 0) fail(kDamaged);
    shift_ = std::max<int>(std::countr_zero(mask), std::bit_width(mask) - 8);
    const uint32_t most = mask >> shift_;
    for (uint32_t value = 0; value <= most; ++value) levels_[value] = (255 * value + most / 2) / most;
  }

  uint8_t operator()(uint32_t pixel) const { return levels_[(pixel & mask_) >> shift_]; }

 private:
  uint32_t mask_;
  int shift_ = 0;
  std::array<uint8_t, 256> levels_{};
};

// Gives red, green, blue and alpha.
std::array<Field, 4> read_fields(Bytes file, const Header& header) {
  const auto stored = [&](int index) { return Field(number_at(file, kInfo + kWindowsSize + 4 * index)); };
  const bool has_alpha = header.compression == kMasksWithAlpha || (header.size >= kSizeWithAlpha && header.size != 64);
  const Field alpha = has_alpha ? stored(3) : Field(0);
  if (header.compression != kPlain) return {stored(0), stored(1), stored(2), alpha};
  if (header.bits == 16) return {Field(0x7c00), Field(0x3e0), Field(0x1f), alpha};
  return {Field(0xff0000), Field(0xff00), Field(0xff), alpha};
}

// Gives the rows from the top. The last one in the file may lack its padding.
std::vector<Bytes> find_rows(Bytes file, const Header& header) {
  const uint64_t length = (header.width * header.bits + 7) / 8, stride = (length + 3) / 4 * 4;
  std::vector<Bytes> rows(header.height);
  for (uint32_t y = 0; y < header.height; ++y) rows[y] = part(file, header.start + y * stride, length);
  if (!header.is_top_down) std::ranges::reverse(rows);
  return rows;
}

void draw_colours(Bytes file, const Header& header, Canvas& canvas) {
  const auto [red, green, blue, alpha] = read_fields(file, header);
  const auto pixel_at = [size = header.bits / 8](Bytes row, uint32_t x) {
    const uint8_t* bytes = &row[x * size];
    const uint32_t low = bytes[0] | bytes[1] << 8;
    return size == 2 ? low : low | bytes[2] << 16 | (size == 4 ? uint32_t{bytes[3]} << 24 : 0);
  };
  const bool has_alpha = alpha(~0u) > 0;
  for (const Bytes row : find_rows(file, header)) {
    Pixel* pixels = canvas.row();
    for (uint32_t x = 0; x < header.width; ++x) {
      const uint32_t pixel = pixel_at(row, x);
      pixels[x] = {red(pixel), green(pixel), blue(pixel), has_alpha ? alpha(pixel) : uint8_t{255}};
    }
    canvas.advance();
  }
}

uint8_t index_at(Bytes packed, uint32_t x, uint32_t bits) {
  return (packed[x * bits / 8] >> (8 - bits - x * bits % 8)) & ((1 << bits) - 1);
}

void draw_indices(Bytes file, const Header& header, Canvas& canvas) {
  const Palette palette = read_palette(file, header);
  for (const Bytes row : find_rows(file, header)) {
    Pixel* pixels = canvas.row();
    for (uint32_t x = 0; x < header.width; ++x) pixels[x] = palette[index_at(row, x, header.bits)];
    canvas.advance();
  }
}

// Gives the pixels in the order of the file's rows. Those that the runs skip are black.
std::vector<Pixel> expand_runs(Bytes file, const Header& header) {
  constexpr uint8_t kEndOfRow = 0, kEndOfImage = 1, kJump = 2;
  const Palette palette = read_palette(file, header);
  std::vector<Pixel> pixels(header.width * header.height, {0, 0, 0, 255});
  uint64_t offset = header.start;
  const auto take = [&](uint32_t size) { return part(file, (offset += size) - size, size); };
  uint32_t x = 0, y = 0;
  // Some encoders run on into a row's padding.
  const auto put = [&](uint8_t index) {
    if (x < header.width) pixels[y * header.width + x++] = palette[index];
  };
  while (y < header.height) {
    const Bytes pair = take(2);
    if (pair[0] > 0) {
      for (int step = 0; step < pair[0]; ++step) put(index_at(pair.last(1), step % (8 / header.bits), header.bits));
    } else if (pair[1] == kEndOfImage) {
      break;
    } else if (pair[1] == kEndOfRow) {
      x = 0;
      ++y;
    } else if (pair[1] == kJump) {
      const Bytes jump = take(2);
      x += jump[0];
      y += jump[1];
      if (x > header.width || y >= header.height) fail(kDamaged);
    } else {
      const Bytes literal = take((pair[1] * header.bits + 15) / 16 * 2);
      for (int step = 0; step < pair[1]; ++step) put(index_at(literal, step, header.bits));
    }
  }
  return pixels;
}

void draw_runs(Bytes file, const Header& header, Canvas& canvas) {
  const std::vector pixels = expand_runs(file, header);
  for (uint32_t y = 0; y < header.height; ++y) {
    std::copy_n(&pixels[(header.is_top_down ? y : header.height - 1 - y) * header.width], header.width, canvas.row());
    canvas.advance();
  }
}

}  // namespace

CODECS_EXPORT(decode_bmp) void decode_bmp(const uint8_t* bytes, size_t size) {
  const Bytes file(bytes, size);
  const Header header = read_header(file);
  Canvas canvas(header.width, header.height);
  if (header.compression == kRuns8 || header.compression == kRuns4) {
    draw_runs(file, header, canvas);
  } else if (header.bits <= 8) {
    draw_indices(file, header, canvas);
  } else {
    draw_colours(file, header, canvas);
  }
  canvas.finish();
}

}  // namespace codecs
