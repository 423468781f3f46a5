// WebP, by libwebp. An animation gives its first frame, on a transparent canvas.
#include <src/webp/decode.h>
#include <src/webp/demux.h>

#include <algorithm>
#include <vector>

#include "canvas.h"

namespace codecs {
namespace {

constexpr int kLossless = 2;

// Gives a canvas of this size with the frame on it. If `is_scaled`, the frame fills it.
std::vector<Pixel> draw(const WebPIterator& frame, int width, int height, bool is_scaled) {
  WebPDecoderConfig config;
  WebPInitDecoderConfig(&config);
  config.options.use_scaling = is_scaled;
  config.options.scaled_width = width;
  config.options.scaled_height = height;
  std::vector<Pixel> pixels(width * height);
  const int start = frame.y_offset * width + frame.x_offset;
  config.output.colorspace = MODE_RGBA;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {.rgba = &pixels[start].red, .stride = 4 * width, .size = 4 * (pixels.size() - start)};
  const VP8StatusCode status = WebPDecode(frame.fragment.bytes, frame.fragment.size, &config);
  if (status != VP8_STATUS_OK) fail(status == VP8_STATUS_OUT_OF_MEMORY ? kNoMemory : kDamaged);
  return pixels;
}

// With an odd side, the library's scaler would shift a lossy image's colours by up to half a pixel.
bool scales_true(const WebPIterator& frame) {
  WebPBitstreamFeatures features{};
  WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features);
  return features.format == kLossless || (frame.width % 2 == 0 && frame.height % 2 == 0);
}

}  // namespace

CODECS_EXPORT(decode_webp) void decode_webp(const uint8_t* file, size_t size) {
  const WebPData data{file, size};
  WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
  WebPDemuxer* demuxer = WebPDemuxPartial(&data, &state);
  if (state != WEBP_DEMUX_DONE && state != WEBP_DEMUX_PARSE_ERROR) fail(kCutOff);
  WebPIterator frame;
  if (!WebPDemuxGetFrame(demuxer, 1, &frame)) fail(kDamaged);
  const int width = WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_WIDTH),
            height = WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_HEIGHT);
  const int reduction = plan(width, height);
  if (reduction == 1 || (frame.width == width && frame.height == height && scales_true(frame))) {
    const int columns = reduced(width, reduction), rows = reduced(height, reduction);
    deliver(draw(frame, columns, rows, reduction > 1).data(), columns, rows, columns, rows);
  } else {
    const std::vector pixels = draw(frame, width, height, false);
    Canvas canvas(width, height, reduction);
    for (int y = 0; y < height; ++y) {
      std::copy_n(&pixels[y * width], width, canvas.row());
      canvas.advance();
    }
    canvas.finish();
  }
  WebPDemuxDelete(demuxer);
}

}  // namespace codecs
