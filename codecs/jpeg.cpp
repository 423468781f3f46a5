// JPEG, by libjpeg-turbo, which reduces by 2, 4 or 8 within its inverse DCT.
#include <algorithm>
#include <array>
#include <cstdio>
#include <span>
#include <vector>

// These need the declarations above.
#include <jerror.h>
#include <jpeglib.h>

#include "host.h"

namespace codecs {
namespace {

// Each scan is a pass over the whole image, and may take only a few bytes of the file. Encoders write about ten.
constexpr int kMostScans = 100;

void on_error(j_common_ptr info) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  info->err->format_message(info, message.data());
  fail(message.data());
}

// Damage within a scan may complete the image early, which leaves data over. Cameras leave a few bytes, or pad a file.
bool has_skipped_pixels(const jpeg_decompress_struct& info) {
  constexpr int kMostStrayBytes = 64;
  if (info.input_scan_number == 0 || info.err->msg_parm.i[0] <= kMostStrayBytes) return false;
  const std::span last(info.src->next_input_byte - kMostStrayBytes / 2, kMostStrayBytes / 2);
  return std::ranges::count(last, last[0]) < std::ssize(last);
}

// After these warnings the library would make up the pixels that it lacks. The others are about harmless quirks.
void on_message(j_common_ptr info, int /*level*/) {
  switch (info->err->msg_code) {
    case JWRN_JPEG_EOF: fail(kCutOff);
    case JWRN_EXTRANEOUS_DATA:
      if (has_skipped_pixels(*reinterpret_cast<j_decompress_ptr>(info))) fail(kDamaged);
      break;
    case JWRN_BOGUS_PROGRESSION:
    case JWRN_HIT_MARKER:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_MUST_RESYNC: fail(kDamaged);
    default: break;
  }
}

void on_progress(j_common_ptr info) {
  if (reinterpret_cast<j_decompress_ptr>(info)->input_scan_number > kMostScans) fail("it has more than 100 scans");
}

// The inks are stored inverted, as Adobe's programs write them.
void mix_inks(std::span<Pixel> pixels) {
  for (Pixel& pixel : pixels) {
    const auto with_black = [black = pixel.alpha](int ink) { return static_cast<uint8_t>((ink * black + 127) / 255); };
    pixel = {with_black(pixel.red), with_black(pixel.green), with_black(pixel.blue), 255};
  }
}

}  // namespace

CODECS_EXPORT(decode_jpeg) void decode_jpeg(const uint8_t* file, size_t size) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct info{};
  info.err = jpeg_std_error(&errors);
  errors.error_exit = on_error;
  errors.emit_message = on_message;
  jpeg_create_decompress(&info);
  jpeg_progress_mgr progress{};
  progress.progress_monitor = on_progress;
  info.progress = &progress;
  jpeg_mem_src(&info, file, size);
  jpeg_read_header(&info, TRUE);

  const bool has_inks = info.num_components == 4;
  info.out_color_space = has_inks ? JCS_CMYK : JCS_EXT_RGBA;
  info.scale_denom = plan(info.image_width, info.image_height);
  jpeg_start_decompress(&info);
  // A component gets its table at its first scan, and a file with several scans has been read to its end by now.
  for (const jpeg_component_info& component : std::span(info.comp_info, info.num_components)) {
    if (!component.quant_table) fail(kCutOff);
  }

  std::vector<Pixel> pixels(info.output_width * info.output_height);
  while (info.output_scanline < info.output_height) {
    auto* row = reinterpret_cast<JSAMPROW>(&pixels[info.output_scanline * info.output_width]);
    jpeg_read_scanlines(&info, &row, 1);
  }
  jpeg_finish_decompress(&info);
  jpeg_destroy_decompress(&info);
  if (has_inks) mix_inks(pixels);
  const double scale = info.scale_denom;
  deliver(pixels.data(), info.output_width, info.output_height, info.image_width / scale, info.image_height / scale);
}

}  // namespace codecs
