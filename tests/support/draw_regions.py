"""Writes regions.json.gz: an image of noise, and what Pillow makes of parts of it.

pip install numpy pillow && python tests/support/draw_regions.py
"""

import gzip
import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

BILINEAR = Image.Resampling.BILINEAR
NOISE = np.random.default_rng(2).integers(0, 256, (29, 43, 3), np.uint8)
BARS = (10, 120, 250)

Size = tuple[int, int]
Case = dict[str, object]
# It gets one channel in float, so that nothing is rounded, and that channel's level in the bars.
Edit = Callable[[Image.Image, int], Image.Image]


def case(name: str, options: dict[str, object], edit: Edit, tolerance: float = 0.02) -> Case:
    channels = [edit(Image.fromarray(NOISE[..., index].astype(np.float32)), BARS[index]) for index in range(3)]
    width, height = channels[0].size
    values = np.dstack(channels).astype(float).round(3).ravel().tolist()
    return {"name": name, "options": options, "shape": [height, width, 3], "values": values, "tolerance": tolerance}


def covered(size: Size) -> Case:
    return case(f"a cover of {size}", {"fit": "cover"}, lambda image, _: ImageOps.fit(image, size, BILINEAR))


def cropped(x: int, y: int, width: int, height: int, size: Size) -> Case:
    region = {"x": x, "y": y, "width": width, "height": height}
    box = (x, y, x + width, y + height)
    return case(f"{box} at {size}", {"region": region}, lambda image, _: image.crop(box).resize(size, BILINEAR))


def turned(x: float, y: float, width: int, height: int, degrees: float, size: Size) -> Case:
    """A region that shrinks is cut out in bytes first, which costs half a level."""
    angle = math.radians(degrees)
    cos, sin = math.cos(angle), math.sin(angle)
    cut = (width, height) if size[0] < width else size
    across, down = width / cut[0], height / cut[1]
    left = x + width / 2 - (cos * width - sin * height) / 2
    top = y + height / 2 - (sin * width + cos * height) / 2
    matrix = (cos * across, -sin * down, left, sin * across, cos * down, top)

    def edit(image: Image.Image, bar: int) -> Image.Image:
        return image.transform(cut, Image.Transform.AFFINE, matrix, BILINEAR, fillcolor=bar).resize(size, BILINEAR)

    region = {"x": x, "y": y, "width": width, "height": height, "angle": angle}
    name = f"{(x, y, width, height)} turned by {degrees} degrees at {size}"
    return case(name, {"region": region, "background": BARS}, edit, 0.02 if cut == size else 0.52)


def cases() -> Iterator[Case]:
    yield from (covered(size) for size in [(8, 8), (20, 5), (33, 40)])
    yield cropped(5, 3, 20, 11, (20, 11))
    yield cropped(7, 2, 33, 25, (9, 6))
    yield cropped(38, 24, 5, 5, (12, 9))
    yield turned(10, 6, 16, 12, 30, (16, 12))
    yield turned(12.3, 7.6, 9, 8, -112, (22, 20))
    yield turned(10, 4, 22, 18, 17, (7, 6))
    yield turned(8, 6, 20, 16, 90, (7, 6))
    yield turned(8, 6, 20, 16, 180, (7, 6))
    yield turned(8, 6, 20, 16, 270, (7, 6))
    yield turned(-9, -5, 30, 24, 0, (10, 8))
    yield turned(25.2, 15.1, 24, 20, 41, (24, 20))
    yield turned(-6.1, -13.2, 56, 56, -75, (12, 12))
    yield turned(100, 100, 8, 8, 0, (4, 4))


if __name__ == "__main__":
    image = {"data": NOISE.ravel().tolist(), "width": NOISE.shape[1], "height": NOISE.shape[0]}
    document = json.dumps({"image": image, "cases": [*cases()]})
    Path(__file__).with_name("regions.json.gz").write_bytes(gzip.compress(document.encode(), mtime=0))
