// PNG, by libpng. The chunks about colour and orientation are read in JavaScript.
#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "canvas.h"

namespace codecs {
namespace {

void on_error(png_structp /*png*/, const char* message) { fail(message); }

// The library only warns of a wrong checksum in an optional chunk, but these would change the image.
void on_warning(png_structp /*png*/, const char* message) {
  const std::string_view text = message;
  for (const char* chunk : {"tRNS", "cICP", "gAMA", "cHRM", "eXIf"}) {
    if (text.starts_with(chunk) && text.ends_with("CRC error")) fail(message);
  }
}

void on_read(png_structp png, uint8_t* bytes, size_t count) {
  auto& rest = *static_cast<std::span<const uint8_t>*>(png_get_io_ptr(png));
  if (count > rest.size()) fail(kCutOff);
  std::ranges::copy(rest.first(count), bytes);
  rest = rest.subspan(count);
}

}  // namespace

CODECS_EXPORT(decode_png) void decode_png(const uint8_t* file, size_t size) {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  std::span rest(file, size);
  png_set_read_fn(png, &rest, on_read);
  // This skips every optional chunk but tRNS.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_read_info(png, info);
  const uint32_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
  Canvas canvas(width, height);

  png_set_expand(png);
  png_set_scale_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 255, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);

  // Of an interlaced image, only the last pass has the odd rows, and the earlier ones have the even rows between them.
  std::vector<Pixel> even_rows(passes > 1 ? width * reduced(height, 2) : 0);
  for (int pass = 1; pass < passes; ++pass) {
    for (uint32_t y = 0; y < height; ++y) png_read_row(png, &even_rows[y / 2 * width].red, nullptr);
  }
  for (uint32_t y = 0; y < height; ++y) {
    if (passes > 1 && y % 2 == 0) std::copy_n(&even_rows[y / 2 * width], width, canvas.row());
    png_read_row(png, &canvas.row()->red, nullptr);
    canvas.advance();
  }
  png_read_end(png, nullptr);
  png_destroy_read_struct(&png, &info, nullptr);
  canvas.finish();
}

// Inflates an ICC profile. Gives its length, or 0 if it is damaged or does not fit.
CODECS_EXPORT(inflate_profile) uLong inflate_profile(const uint8_t* bytes, uLong size, uint8_t* profile, uLong room) {
  return uncompress(profile, &room, bytes, size) == Z_OK ? room : 0;
}

}  // namespace codecs
