// libjpeg-turbo has no SIMD for wasm. These fill its hooks for the steps that take most of a photo's time.
#include <algorithm>
#include <cstdint>
#include <cstdio>

// This needs the declarations above.
#include <jpeglib.h>

extern "C" {

// The library's own code for Neon, whose intrinsics Emscripten's headers turn into wasm's.
void jsimd_idct_islow_neon(void* table, JCOEFPTR block, JSAMPARRAY rows, JDIMENSION column);
void jsimd_idct_4x4_neon(void* table, JCOEFPTR block, JSAMPARRAY rows, JDIMENSION column);

int jsimd_can_idct_islow() { return 1; }
int jsimd_can_idct_4x4() { return 1; }
int jsimd_can_ycc_rgb() { return 1; }

void jsimd_idct_islow(j_decompress_ptr /*info*/, jpeg_component_info* component, JCOEFPTR block, JSAMPARRAY rows,
                      JDIMENSION column) {
  jsimd_idct_islow_neon(component->dct_table, block, rows, column);
}

void jsimd_idct_4x4(j_decompress_ptr /*info*/, jpeg_component_info* component, JCOEFPTR block, JSAMPARRAY rows,
                    JDIMENSION column) {
  jsimd_idct_4x4_neon(component->dct_table, block, rows, column);
}

// JFIF's formulas in fixed point, rounded as the library does, and always to RGBA. The compiler vectorizes the loop.
// The code for Neon would be slower here than no SIMD at all.
void jsimd_ycc_rgb_convert(j_decompress_ptr info, JSAMPIMAGE planes, JDIMENSION first, JSAMPARRAY rows, int count) {
  for (int row = 0; row < count; ++row) {
    const JSAMPLE *lumas = planes[0][first + row], *blues = planes[1][first + row], *reds = planes[2][first + row];
    auto* pixels = reinterpret_cast<uint32_t*>(rows[row]);
    for (size_t x = 0, width = info->output_width; x < width; ++x) {
      const int luma = lumas[x], blue = blues[x] - 128, red = reds[x] - 128;
      const auto level = [luma](int change) -> uint32_t {
        return std::min(std::max(luma + ((change + 32768) >> 16), 0), 255);
      };
      pixels[x] =
          level(91881 * red) | level(-22554 * blue - 46802 * red) << 8 | level(116130 * blue) << 16 | 0xff000000;
    }
  }
}

}  // extern "C"
