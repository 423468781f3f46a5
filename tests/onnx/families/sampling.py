import numpy as np

from rows import const, given, op, row, table, x

image = x(2, 3, 4, 5)
grid = x(2, 3, 3, 2, span=(-2.5, 2.5))
regions = np.array([[0.4, 1.2, 7.7, 6.1], [-3, -2, 3, 12], [5, 4, 5.2, 4.1]], np.float32)
images = given([1, 0, 1], rejected=[[0, 2, 0], [-1, 0, 0]])

ROWS = [
    *[
        op("GridSample", image, grid, mode=mode, padding_mode=padding, align_corners=aligns)
        for mode in ("nearest", "linear", "cubic")
        for padding in ("zeros", "border", "reflection")
        for aligns in (0, 1)
    ],
    table(op("GridSample", image, grid, mode="bilinear"), op("GridSample", image, grid, mode="bicubic"), opset=16),
    row(op("GridSample", x(1, 2, 3, 1, 4), x(1, 2, 2, 2, 3, span=(-1.5, 1.5)), padding_mode="reflection")),
    table(
        op("AffineGrid", x(2, 2, 3), [2, 1, 3, 4]),
        op("AffineGrid", x(1, 3, 4), [1, 1, 2, 3, 2], align_corners=1),
    ),
    table(
        op(
            "DeformConv",
            x(2, 4, 4, 3),
            const(4, 2, 2, 2),
            x(2, 16, 2, 3),
            const(4),
            x(2, 8, 2, 3),
            group=2,
            offset_group=2,
            strides=[2, 1],
            pads=[1, 0, 0, 1],
        ),
        op("DeformConv", x(1, 2, 4, 4), x(3, 2, 2, 2), x(1, 8, 2, 3), dilations=[2, 1]),
    ),
    *[
        row(
            op("RoiAlign", image, regions, images, output_height=2, output_width=3, spatial_scale=0.5, **more),
            opset=opset,
        )
        for opset, more in [
            (10, {}),
            (16, {}),
            (16, dict(sampling_ratio=2, coordinate_transformation_mode="output_half_pixel")),
            (16, dict(mode="max", sampling_ratio=1)),
        ]
    ],
    row(
        op(
            "MaxRoiPool",
            image,
            np.hstack([np.float32([[1], [0], [1]]), regions]),
            pooled_shape=[2, 3],
            spatial_scale=0.5,
        ),
        opset=13,
    ),
    table(
        op("GridSample", image, x(2, 3, 3, 3)),
        op("GridSample", image, x(1, 3, 3, 2)),
        op("AffineGrid", x(2, 2, 3), [2, 1, -3, 4]),
        op("DeformConv", x(1, 2, 4, 4), x(3, 2, 2, 2), x(1, 8, 2, 3)),
        op("RoiAlign", image, regions, [0, 0]),
        op("RoiAlign", image, regions, [0, 0, 0], output_height=0),
        op("MaxRoiPool", image, regions, pooled_shape=[2, 3]),
        error="invalid-model",
    ),
]
