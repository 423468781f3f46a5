// Layers that mean what PyTorch's of the same names do. All take and give float32. docs/layers.md lists their weights.
#pragma once

#include <span>

#include "layers/weights.h"

namespace tensorlane::layers {

enum class Activation : uint8_t { kNone, kRelu, kGelu, kGeluTanh, kSilu, kSigmoid, kTanh };

Value activate(Builder& b, Value x, Activation activation);

// With `outputs`, the weights must make so many.
Value linear(Builder& b, Value x, const Weights& w, int64_t outputs = -1);

// The activation comes between the linear layers.
Value mlp(Builder& b, Value x, std::span<const Weights> linears, Activation activation);

// Two linear layers, or three with a gate.
Value feed_forward(Builder& b, Value x, const Weights& w, Activation activation);

// Over the last axis.
Value normalize(Builder& b, Value x, const Weights& w, NormOp op, double epsilon);

struct ConvBlock {
  int64_t stride;
  int64_t padding;
  // The size and the stride of the max pool.
  int64_t pool;
  Activation activation;
  double epsilon;
};

// Convolution, batch normalization, activation and max pool, of NCHW images.
Value conv_block(Builder& b, Value x, const Weights& w, const ConvBlock& block);

}  // namespace tensorlane::layers
