// The first frame of a GIF, by GIFLIB. As in browsers, the canvas is transparent, and grows to hold that frame.
#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "canvas.h"

namespace codecs {
namespace {

int on_read(GifFileType* gif, GifByteType* bytes, int count) {
  auto& rest = *static_cast<std::span<const uint8_t>*>(gif->UserData);
  if (std::cmp_greater(count, rest.size())) fail(kCutOff);
  std::ranges::copy(rest.first(count), bytes);
  rest = rest.subspan(count);
  return count;
}

void require(bool is_sound) {
  if (!is_sound) fail(kDamaged);
}

// Reads up to the first frame's pixels, and gives its transparent colour.
int find_frame(GifFileType* gif) {
  GraphicsControlBlock control{};
  control.TransparentColor = NO_TRANSPARENT_COLOR;
  for (;;) {
    GifRecordType type = UNDEFINED_RECORD_TYPE;
    require(DGifGetRecordType(gif, &type));
    if (type == TERMINATE_RECORD_TYPE) fail("it has no frame");
    if (type == IMAGE_DESC_RECORD_TYPE) break;
    int code = 0;
    GifByteType* block = nullptr;
    require(DGifGetExtension(gif, &code, &block));
    if (code == GRAPHICS_EXT_FUNC_CODE && block) require(DGifExtensionToGCB(block[0], block + 1, &control));
    while (block) require(DGifGetExtensionNext(gif, &block));
  }
  require(DGifGetImageDesc(gif));
  return control.TransparentColor;
}

std::array<Pixel, 256> palette_of(const GifFileType& gif, int transparent) {
  const ColorMapObject* map = gif.Image.ColorMap ? gif.Image.ColorMap : gif.SColorMap;
  if (!map) fail("it has no palette");
  std::array<Pixel, 256> palette{};
  palette.fill({0, 0, 0, 255});
  for (int index = 0; index < map->ColorCount; ++index) {
    const auto [red, green, blue] = map->Colors[index];
    palette[index] = {red, green, blue, 255};
  }
  if (transparent != NO_TRANSPARENT_COLOR) palette[transparent] = {};
  return palette;
}

std::vector<uint8_t> read_indices(GifFileType* gif) {
  const int width = gif->Image.Width, height = gif->Image.Height;
  require(width > 0 && height > 0);
  std::vector<uint8_t> indices(width * height);
  const auto read_rows = [&](int first, int step) {
    for (int y = first; y < height; y += step) require(DGifGetLine(gif, &indices[y * width], width));
  };
  if (gif->Image.Interlace) {
    read_rows(0, 8);
    for (const int step : {8, 4, 2}) read_rows(step / 2, step);
  } else {
    read_rows(0, 1);
  }
  return indices;
}

}  // namespace

CODECS_EXPORT(decode_gif) void decode_gif(const uint8_t* file, size_t size) {
  std::span rest(file, size);
  GifFileType* gif = DGifOpen(&rest, on_read, nullptr);
  require(gif != nullptr);
  const std::array palette = palette_of(*gif, find_frame(gif));
  const GifImageDesc& frame = gif->Image;
  const int width = std::max(gif->SWidth, frame.Left + frame.Width);
  const int height = std::max(gif->SHeight, frame.Top + frame.Height);
  Canvas canvas(width, height);
  const std::vector indices = read_indices(gif);
  for (int y = 0; y < height; ++y) {
    Pixel* row = canvas.row();
    std::fill_n(row, width, Pixel{});
    if (y >= frame.Top && y < frame.Top + frame.Height) {
      const std::span line(&indices[(y - frame.Top) * frame.Width], frame.Width);
      std::ranges::transform(line, row + frame.Left, [&](uint8_t index) { return palette[index]; });
    }
    canvas.advance();
  }
  DGifCloseFile(gif, nullptr);
  canvas.finish();
}

}  // namespace codecs
