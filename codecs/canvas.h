#pragma once

#include <vector>

#include "host.h"

namespace codecs {

// Takes an image row by row, from the top, and keeps it reduced as `plan` says.
//
// Each pixel is shared between the two nearest reduced ones on each axis. A resize by a triangle filter then weighs it
// as it would have at full size, except at the triangle's corners. A mean of blocks would alias text and stripes.
class Canvas {
 public:
  Canvas(uint32_t width, uint32_t height) : Canvas(width, height, plan(width, height)) {}
  Canvas(int width, int height, int reduction);

  // Where the next row is to be written, before `advance` takes it.
  Pixel* row();
  void advance();
  void finish();

 private:
  // The colours times alpha, and alpha.
  using Sum = float __attribute__((vector_size(16)));

  // A pixel gives `next` of itself to the reduced pixel after `index`, and the rest to that one.
  struct Share {
    int index;
    float next;
  };

  struct Axis {
    Axis(int size, int reduction);

    std::vector<Share> shares;
    // The sum of the shares that each reduced pixel gets.
    std::vector<float> weights;
  };

  void store_row();

  int reduction_;
  Axis across_, down_;
  int rows_taken_ = 0;
  int rows_stored_ = 0;
  std::vector<Pixel> pixels_, row_;
  // The two reduced rows that are being summed, still at full width, and one of them at its reduced width.
  std::vector<Sum> upper_, lower_, narrow_;
};

}  // namespace codecs
