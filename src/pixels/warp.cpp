#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "pixels/sampling.h"
#include "pixels/writer.h"

namespace tensorlane::pixels {
namespace {

struct Range {
  double first;
  double end;
};

// Narrows a range of columns to those at which `start + column * step` is from 0 to before `size`.
Range within(Range range, double start, double step, double size) {
  if (step == 0) return start >= 0 && start < size ? range : Range{0, 0};
  const double first = step > 0 ? std::ceil(-start / step) : std::floor((size - start) / step) + 1;
  const double end = step > 0 ? std::ceil((size - start) / step) : std::floor(-start / step) + 1;
  return {std::max(range.first, first), std::min(range.end, end)};
}

// The columns and rows around a point, as left, top, right and bottom, and how far the point is from the first two.
struct Cell {
  v128_t edges;
  Pixel fractions;
};

// The point's x and y are given twice, and so are those of the last pixel.
Cell cell_at(Pixel point, Pixel last) {
  const Pixel inside = wasm_f32x4_pmin(wasm_f32x4_pmax(point, Pixel{}), last);
  const Pixel corner = wasm_f32x4_floor(inside);
  const Pixel edges = wasm_f32x4_pmin(corner + Pixel{0, 0, 1, 1}, last);
  // A whole number that is added to 2^23 lands in the low bits.
  return {wasm_i32x4_sub(edges + splat(0x1p23F), splat(0x1p23F)), inside - corner};
}

Pixel interpolate(const Cell& cell, Pixel top_left, Pixel top_right, Pixel bottom_left, Pixel bottom_right) {
  const Pixel top = top_left + (top_right - top_left) * cell.fractions[0];
  const Pixel bottom = bottom_left + (bottom_right - bottom_left) * cell.fractions[0];
  return top + (bottom - top) * cell.fractions[1];
}

struct Bytes {
  const uint8_t* data;
  int row;
  int pixel;

  explicit Bytes(const Plane& plane)
      : data(plane.row(0)), row(static_cast<int>(plane.row_bytes)), pixel(static_cast<int>(plane.pixel_bytes)) {}

  const uint8_t* at(int x, int y) const { return data + y * row + x * pixel; }
};

// A row's points, from one pixel's centre to the next.
struct Line {
  Pixel start;
  Pixel step;
  Pixel last;
  bool is_coarse;

  Pixel point(size_t column) const {
    const Pixel exact = start + static_cast<float>(static_cast<int>(column)) * step;
    return is_coarse ? static_cast<Pixel>(wasm_f32x4_nearest(exact * 32)) * (1.0F / 32) : exact;
  }

  Cell cell(size_t column) const { return cell_at(point(column), last); }
};

// Says whether any pixel that it read was translucent.
template <bool kPremultiplies>
bool sample_packed(const Source& source, const Line line, std::span<Pixel> row) {
  const Bytes bytes(source.planes[0]);
  v128_t common = wasm_i32x4_const_splat(-1);
  const auto read = [&](int x, int y) {
    const v128_t stored = wasm_v128_load32_zero(bytes.at(x, y));
    common &= stored;
    return kPremultiplies ? premultiplied(widen(stored)) : widen(stored);
  };
  for (size_t column = 0; column < row.size(); ++column) {
    const Cell cell = line.cell(column);
    const v128_t edges = cell.edges;
    row[column] = interpolate(cell, read(edges[0], edges[1]), read(edges[2], edges[1]), read(edges[0], edges[3]),
                              read(edges[2], edges[3]));
  }
  return source.has_alpha != 0 && wasm_u8x16_extract_lane(common, 3) != 255;
}

// Chroma is that of the nearest pixel.
void sample_yuv(const Source& source, const Line line, std::span<Pixel> row) {
  const Bytes luma(source.planes[0]);
  const Bytes blue(source.planes[1]);
  const Bytes red(source.planes[2]);
  for (size_t column = 0; column < row.size(); ++column) {
    const Cell cell = line.cell(column);
    const v128_t nearest = wasm_i32x4_shr(cell.edges - wasm_f32x4_gt(cell.fractions, splat(0.5F)), 1);
    // At the right edge, the second byte is not the row's, but it has no weight.
    v128_t bytes = wasm_v128_load32_zero(luma.at(cell.edges[0], cell.edges[1]));
    bytes = wasm_v128_load16_lane(luma.at(cell.edges[0], cell.edges[3]), bytes, 1);
    const Pixel lumas = widen(bytes);
    const Pixel sides =
        lumas + (static_cast<Pixel>(wasm_i64x2_shuffle(lumas, lumas, 1, 1)) - lumas) * cell.fractions[1];
    const v128_t chroma = wasm_i32x4_make(0, *blue.at(nearest[0], nearest[1]), *red.at(nearest[0], nearest[1]), 0);
    Pixel pixel = wasm_f32x4_convert_i32x4(chroma);
    pixel[0] = sides[0] + (sides[1] - sides[0]) * cell.fractions[0];
    row[column] = pixel;
  }
}

void fade_edges(const Line line, Pixel bars, std::span<Pixel> row) {
  for (size_t column = 0; column < row.size(); ++column) {
    const Pixel point = line.point(column);
    const Pixel beyond = wasm_f32x4_pmax(wasm_f32x4_pmax(-point, point - line.last), Pixel{});
    row[column] += (bars - row[column]) * (1 - (1 - beyond[0]) * (1 - beyond[1]));
  }
}

Pixel twice(double x, double y) { return pixel_of({x, y, x, y}); }

}  // namespace

void warp(const Plan& plan, const Warp& map) {
  std::vector<Pixel> pixels(static_cast<size_t>(plan.target.width));
  const bool is_coarse = map.is_coarse != 0;
  for (int y = 0; y < plan.target.height; ++y) {
    const auto centre = [&](int axis, double column) {
      return (axis == 0 ? map.x : map.y) + (column + 0.5) * map.across[axis] + (y + 0.5) * map.down[axis];
    };
    Range range{0, plan.target.width};
    if (map.repeats_edge == 0) {
      const double margin = is_coarse ? 0.5 : 0;
      range = within(range, centre(0, 0) + margin, map.across[0], map.source_width + 2 * margin);
      range = within(range, centre(1, 0) + margin, map.across[1], map.source_height + 2 * margin);
    }
    if (range.first >= range.end) continue;
    const std::span row(pixels.data(), static_cast<size_t>(range.end - range.first));
    const Line line{twice(centre(0, range.first) - 0.5, centre(1, range.first) - 0.5),
                    twice(map.across[0], map.across[1]), twice(map.source_width - 1, map.source_height - 1), is_coarse};
    bool is_translucent = false;
    if (plan.source.is_yuv()) {
      sample_yuv(plan.source, line, row);
    } else {
      is_translucent = sample_packed<false>(plan.source, line, row) && sample_packed<true>(plan.source, line, row);
    }
    convert_row(plan, row, is_translucent);
    if (is_coarse && map.repeats_edge == 0) fade_edges(line, pixel_of(map.bars), row);
    if (is_coarse) {
      for (Pixel& pixel : row) pixel = wasm_f32x4_floor(pixel + 0.5F);
    }
    write_row(plan, static_cast<int>(range.first), y, row, is_translucent);
  }
}

}  // namespace tensorlane::pixels
