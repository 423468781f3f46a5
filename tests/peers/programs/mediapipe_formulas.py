"""MediaPipe's operators in NumPy. Each takes its custom options and its inputs, and gives its outputs."""

import struct

import numpy as np
from flatbuffers import flexbuffers

# The limits of NONE, RELU, RELU_N1_TO_1 and RELU6.
ACTIVATION_LIMITS = [(-np.inf, np.inf), (0, np.inf), (-1, 1), (0, 6)]


def max_pool_with_argmax(options: bytes, image: np.ndarray) -> list[np.ndarray]:
    padding, stride_x, stride_y, width, height, activation = struct.unpack_from("<6i", options)
    size, window, stride = np.array(image.shape[1:3]), np.array([height, width]), np.array([stride_y, stride_x])
    extra = np.maximum(0, (size - 1) // stride * stride + window - size) * (padding == 1)
    padded = np.pad(
        image, [(0, 0), *((each // 2, each - each // 2) for each in extra), (0, 0)], constant_values=-np.inf
    )
    windows = np.lib.stride_tricks.sliding_window_view(padded, (height, width), (1, 2))[:, ::stride_y, ::stride_x]
    flat = windows.reshape(*windows.shape[:4], -1)
    # A position is within its window, and is a float with a tenth added so that it truncates safely.
    return [flat.max(axis=-1).clip(*ACTIVATION_LIMITS[activation]), flat.argmax(axis=-1) + 0.1]


def max_unpool(options: bytes, values: np.ndarray, positions: np.ndarray) -> list[np.ndarray]:
    """For a stride equal to the window."""
    width, height = struct.unpack_from("<2i", options, 12)
    batch, rows, columns, channels = values.shape
    places = np.arange(height * width).reshape(height, 1, width, 1)
    spread = np.where(positions.astype(int)[:, :, None, :, None] == places, values[:, :, None, :, None], 0)
    return [spread.reshape(batch, rows * height, columns * width, channels)]


def landmarks_to_matrix(options: bytes, landmarks: np.ndarray) -> list[np.ndarray]:
    """Maps a crop's pixels to the image. The crop is the box around some landmarks, turned to level two others."""
    settings = flexbuffers.Loads(options)
    points = landmarks[0, :, 0] + 1j * landmarks[0, :, 1]
    direction = points[settings["right_rotation_idx"]] - points[settings["left_rotation_idx"]]
    turn = np.exp(1j * (np.angle(direction) - settings["target_rotation_radians"]))
    level = points[settings["subset_idxs"]] / turn
    centre = turn * complex(level.real.min() + level.real.max(), level.imag.min() + level.imag.max()) / 2
    across = turn * np.ptp(level.real) * settings["scale_x"]
    down = turn * 1j * np.ptp(level.imag) * settings["scale_y"]
    columns = np.array(
        [across / settings["output_width"], down / settings["output_height"], 0, centre - (across + down) / 2]
    )
    return [np.array([[columns.real, columns.imag, [0, 0, 1, 0], [0, 0, 0, 1]]])]


def transform_bilinear(options: bytes, image: np.ndarray, matrix: np.ndarray) -> list[np.ndarray]:
    """The matrix maps pixels' centres. A point outside the outermost centres gives zero."""
    settings = flexbuffers.Loads(options)
    centres = np.stack(np.meshgrid(np.arange(settings["output_width"]), np.arange(settings["output_height"])), -1) + 0.5
    x, y = np.moveaxis(_apply(matrix, centres) - 0.5, -1, 0)
    _, height, width, _ = image.shape
    inside = (x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1)
    rows, columns = (
        np.maximum(0, 1 - np.abs(at[..., None] - np.arange(size))) for at, size in [(y, height), (x, width)]
    )
    return [np.einsum("yxh,yxw,bhwc->byxc", rows * inside[..., None], columns, image, optimize=True)]


def transform_landmarks(options: bytes, landmarks: np.ndarray, matrix: np.ndarray) -> list[np.ndarray]:
    """A third coordinate takes no part, and stays as it is."""
    return [np.concatenate([_apply(matrix, landmarks[..., :2]), landmarks[..., 2:]], axis=-1)]


def _apply(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ matrix[0, :2, :2].T + matrix[0, :2, 3]


FORMULAS = {
    "MaxPoolingWithArgmax2D": max_pool_with_argmax,
    "MaxUnpooling2D": max_unpool,
    "Landmarks2TransformMatrix": landmarks_to_matrix,
    "TransformTensorBilinear": transform_bilinear,
    "TransformLandmarks": transform_landmarks,
}
