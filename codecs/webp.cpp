// WebP, by libwebp. An animation gives its first frame, on a transparent canvas.
#include <src/webp/decode.h>
#include <src/webp/demux.h>

#include <vector>

#include "host.h"

namespace codecs {

CODECS_EXPORT(decode_webp) void decode_webp(const uint8_t* file, size_t size) {
  const WebPData data{file, size};
  WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
  WebPDemuxer* demuxer = WebPDemuxPartial(&data, &state);
  if (state != WEBP_DEMUX_DONE && state != WEBP_DEMUX_PARSE_ERROR) fail(kCutOff);
  WebPIterator frame;
  if (!WebPDemuxGetFrame(demuxer, 1, &frame)) fail(kDamaged);
  int width = WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_WIDTH), height = WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_HEIGHT);
  const int reduction = plan(width, height);

  WebPDecoderConfig config;
  WebPInitDecoderConfig(&config);
  // A smaller frame's edges would fall within reduced pixels.
  if (reduction > 1 && frame.width == width && frame.height == height) {
    config.options.use_scaling = 1;
    config.options.scaled_width = width = reduced(width, reduction);
    config.options.scaled_height = height = reduced(height, reduction);
  }
  std::vector<Pixel> pixels(width * height);
  const int start = frame.y_offset * width + frame.x_offset;
  config.output.colorspace = MODE_RGBA;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {.rgba = &pixels[start].red, .stride = 4 * width, .size = 4 * (pixels.size() - start)};
  const VP8StatusCode status = WebPDecode(frame.fragment.bytes, frame.fragment.size, &config);
  if (status != VP8_STATUS_OK) fail(status == VP8_STATUS_OUT_OF_MEMORY ? kNoMemory : kDamaged);
  WebPDemuxDelete(demuxer);
  deliver(pixels.data(), width, height, width, height);
}

}  // namespace codecs
