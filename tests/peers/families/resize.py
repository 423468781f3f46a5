"""Image resizing."""

from functools import partial

import numpy as np

from rows import FLOAT, QUANTIZED, Scale, op, table, x

MODES = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
SIZES = [
    ((1, 2, 3, 2), [3, 5]),
    ((1, 3, 4, 3), [6, 8]),
    ((2, 3, 2, 17), [7, 9]),
    ((1, 8, 6, 3), [4, 3]),
    ((1, 9, 7, 5), [4, 5]),
    ((1, 5, 9, 1), [9, 5]),
    ((1, 3, 4, 2), [3, 4]),
    ((2, 1, 1, 3), [3, 4]),
    ((2, 4, 5, 3), [1, 1]),
    ((1, 2, 14, 1), [3, 46]),
]


def bilinear(
    image: np.ndarray, size: np.ndarray, align_corners: bool = False, half_pixel_centers: bool = False
) -> np.ndarray:
    for axis, new in enumerate(size, start=1):
        old = image.shape[axis]
        step = (old - 1) / (new - 1) if align_corners and new > 1 else old / new
        positions = (np.arange(new) + 0.5) * step - 0.5 if half_pixel_centers else np.arange(new) * step
        image = np.apply_along_axis(partial(np.interp, positions, np.arange(old)), axis, image)
    return image


ROWS = table(
    FLOAT + QUANTIZED,
    *(
        op("RESIZE_BILINEAR", x(*shape), size, scale=Scale.SAME, formula=partial(bilinear, **mode), **mode)
        for shape, size in SIZES
        for mode in MODES
    ),
    *(
        op("RESIZE_NEAREST_NEIGHBOR", x(*shape), size, scale=Scale.SAME, **mode)
        for shape, size in SIZES
        for mode in [*MODES, {"align_corners": True, "half_pixel_centers": True}]
    ),
)
