// What convolutions and pools share: their window's attributes, and the order of their axes.
#pragma once

#include <vector>

#include "formats/onnx/operator.h"

namespace tensorlane::onnx {

// It has an entry for each spatial axis.
using Windows = std::vector<WindowAxis>;

// In the order of the attribute's choices.
enum class AutoPad : uint8_t { kNone, kValid, kSameUpper, kSameLower };

AutoPad auto_pad_of(const Operator& op);

// Reads a list of `count` numbers from `least` to 2^31 - 1. If it is absent, each is `least`.
Ints read_list(const Operator& op, const char* name, size_t count, int64_t least);

// Reads the strides, the dilations and the explicit padding of a window with these sizes.
Windows read_windows(const Operator& op, const Shape& kernel);

// Does the same, and pads as `auto_pad` says for an input of these spatial sizes.
Windows read_windows(const Operator& op, const Shape& kernel, const Shape& sizes);

// Divides a total of padding between the two ends. An odd pixel goes before, unless `mode` is kSameUpper.
void split_padding(WindowAxis& axis, int64_t total, AutoPad mode);

// Takes the padding out of the windows, and gives the sizes with it.
Shape remove_padding(Windows& windows, Shape sizes);

// Gives the sizes after the batch and the channels. Throws unless there is at least one.
Shape spatial_sizes(Value x);

// These move the channels from the second axis to the last, and back.
Value channels_last(Builder& b, Value x);
Value channels_first(Builder& b, Value x);

// These turn [batch, channels, width] or [batch, channels, height, width] into an image of the graph, and back into a
// tensor of `rank`. A volume stays one.
Value to_image(Builder& b, Value x);
Value from_image(Builder& b, Value image, size_t rank);

// Gives the window over that image, or over each plane of a volume.
Window plane_of(const Windows& windows);

// Lists the pixel under each tap, as int32 of [positions, taps]. A pixel is the sum of its coordinates times `strides`.
// A tap in the padding repeats the nearest one inside.
Value list_taps(Builder& b, const Windows& windows, const Shape& sizes, const Ints& strides);

}  // namespace tensorlane::onnx
