import numpy as np

from rows import Drawn, Op, given, op, row, table, x

image = x(1, 2, 4, 5)
NOTHING = np.zeros(0, np.float32)
MAPPINGS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]


def floats(*values: float) -> np.ndarray:
    return np.array(values, np.float32)


def scaled(data: Drawn, *scales: float, **attributes: object) -> Op:
    return op("Resize", data, None, floats(*scales), **attributes)


def sized(data: Drawn, *sizes: int, **attributes: object) -> Op:
    return op("Resize", data, None, None, list(sizes), **attributes)


def cropped(mode: str) -> Op:
    region = floats(0, 0, -0.2, 0.3, 1, 1, 0.9, 1.4)
    crop = dict(coordinate_transformation_mode="tf_crop_and_resize", extrapolation_value=7.0)
    return op("Resize", image, region, None, [1, 2, 5, 3], mode=mode, **crop)


ROWS = [
    *[
        row(
            scaled(image, 1, 1, 1.7, 0.7, mode=mode, coordinate_transformation_mode=mapping),
            sized(image, 1, 2, 1, 10, mode=mode, coordinate_transformation_mode=mapping),
            sized(image, 1, 2, 7, 3, mode=mode, coordinate_transformation_mode=mapping),
            name=f"{mode} {mapping}",
        )
        for mode in ("nearest", "linear", "cubic")
        for mapping in MAPPINGS
    ],
    *[
        sized(image, 1, 2, 8, 3, nearest_mode=rounding, coordinate_transformation_mode="asymmetric")
        for rounding in ("round_prefer_ceil", "floor", "ceil")
    ],
    row(
        op("Resize", image, NOTHING, NOTHING, [1, 2, 3, 7], coordinate_transformation_mode="tf_half_pixel_for_nn"),
        opset=11,
    ),
    row(op("Resize", image, NOTHING, floats(1, 1, 2, 2), mode="linear"), opset=[11, 13], types=["float32", "float16"]),
    *[row(op("Resize", image, floats(1, 1, 0.6, 1.5), mode=mode), opset=10) for mode in ("nearest", "linear")],
    *[row(op("Upsample", image, floats(1, 1, 2, 1.5), mode=mode), opset=9) for mode in ("nearest", "linear")],
    row(op("Upsample", image, scales=[1.0, 1.0, 2.0, 3.0]), opset=7),
    table(
        # In float32, 0.7 times 10 is 7.
        scaled(x(1, 1, 10), 1, 1, 0.7),
        # The fifth position is a tie that float32 just misses.
        scaled(x(1, 1, 22), 1, 1, 0.3, nearest_mode="round_prefer_ceil"),
        scaled(x(2, 3, 4), 1, 1, 2.5, mode="linear"),
        scaled(x(3, 4), 2, 0.5, mode="linear"),
        scaled(x(1, 3, 4, 2), 1, 2, 2, 1, mode="linear"),
        scaled(x(1, 2, 2, 3, 2), 1, 1, 2, 0.7, 1.5, mode="linear"),
        scaled(image, 2, 1.5, 1, 2),
        scaled(image, 1, 1, 1.6, 1.6, mode="cubic", cubic_coeff_a=-0.5, exclude_outside=1),
        sized(x(1, 2, 9, 7), 1, 2, 2, 9, mode="linear", antialias=1),
        sized(x(1, 2, 9, 7), 1, 2, 4, 3, mode="cubic", antialias=1, exclude_outside=1),
        sized(image, 7, 7, axes=[3, 2], keep_aspect_ratio_policy="not_larger", mode="linear"),
        sized(image, 7, 7, axes=[2, 3], keep_aspect_ratio_policy="not_smaller"),
        cropped("nearest"),
        cropped("linear"),
        op("Resize", image, None, None, given([1, 2, 3, 3], [1, 2, 6, 2], rejected=[[1, 2, -1, 2]])),
    ),
    row(sized(image, 7, 3, axes=[-1, -2]), source="reference"),
    row(scaled(image, 1, 1, 2, 0.5), types=["uint8", "int32"]),
    row(scaled(image, 1, 1, 2, 2, mode="linear"), types=["uint8", "float64"], source="reference"),
    table(
        op("Resize", image),
        op("Resize", image, None, floats(1, 1, 2, 2), [1, 2, 8, 10]),
        scaled(image, 2, 2),
        scaled(image, 1, 1, 0, 2),
        scaled(image, 1, 1, np.nan, 2),
        scaled(image, 1, 1, 1e30, 2),
        scaled(image, 2, axes=[4]),
        error="invalid-model",
    ),
    row(scaled(image, 1, 1, 2, 2, mode="area"), error="unsupported-operator"),
]
