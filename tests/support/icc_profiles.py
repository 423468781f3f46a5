"""Small ICC profiles of each kind that image files carry, for draw_images.py."""

import itertools
import struct

import numpy as np

D50 = [0.9642, 1, 0.8249]
# The XYZ of red, green and blue.
SRGB_COLOURS = np.array([[0.43607, 0.22249, 0.01392], [0.38515, 0.71687, 0.09708], [0.14307, 0.06061, 0.71410]])
P3_COLOURS = np.array([[0.51512, 0.24120, -0.00105], [0.29198, 0.69225, 0.04189], [0.15710, 0.06657, 0.78407]])
ADOBE_COLOURS = np.array([[0.60974, 0.31111, 0.01947], [0.20528, 0.62567, 0.06087], [0.14919, 0.06322, 0.74457]])
GRID = 3


def fixed(*values: float) -> bytes:
    return b"".join(struct.pack(">i", round(value * 2**16)) for value in values)


def samples(values: np.ndarray, size: int = 2) -> bytes:
    return np.round(np.clip(values, 0, 1) * (256**size - 1)).astype(f">u{size}").tobytes()


def aligned(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def tag(kind: bytes, body: bytes) -> bytes:
    return aligned(kind + bytes(4) + body)


def parametric(kind: int, *parameters: float) -> bytes:
    return tag(b"para", struct.pack(">HH", kind, 0) + fixed(*parameters))


def sampled(gamma: float, count: int) -> bytes:
    return tag(b"curv", struct.pack(">I", count) + samples(np.linspace(0, 1, count) ** gamma))


def profile(space: bytes, connection: bytes, tags: dict[bytes, bytes], version: int = 2) -> bytes:
    tags = {b"wtpt": tag(b"XYZ ", fixed(*D50)), **tags}
    offset, entries = 132 + 12 * len(tags), b""
    for name, body in tags.items():
        entries += name + struct.pack(">II", offset, len(body))
        offset += len(body)
    header = struct.pack(">I4xB3x4s4s4s12x4s28x", offset, version, b"scnr", space, connection, b"acsp") + fixed(*D50)
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + entries + b"".join(tags.values())


def padded(data: bytes, length: int) -> bytes:
    return length.to_bytes(4) + data[4:].ljust(length - 4, b"\0")


def with_curves(colours: np.ndarray, curves: list[bytes]) -> bytes:
    tags = {}
    for letter, colour, curve in zip([b"r", b"g", b"b"], colours, curves, strict=True):
        tags |= {letter + b"XYZ": tag(b"XYZ ", fixed(*colour)), letter + b"TRC": curve}
    return profile(b"RGB ", b"XYZ ", tags)


def with_gamma(colours: np.ndarray, gamma: float) -> bytes:
    return with_curves(colours, 3 * [tag(b"curv", struct.pack(">IH", 1, round(256 * gamma)))])


def grid_points(inputs: int) -> np.ndarray:
    return np.array(list(itertools.product(np.linspace(0, 1, GRID), repeat=inputs)))


def lab_table(inputs: int, size: int) -> bytes:
    """The grid is linear, so that every way to interpolate in it gives the same."""
    points = grid_points(inputs)
    rgb = points if inputs == 3 else 1 - points[:, :3]
    lab = rgb @ [[0.3, 0.15, 0.1], [0.6, -0.2, 0.1], [0.1, 0.05, -0.2]] + [0, 128 / 255, 128 / 255]
    ramp = np.linspace(0, 1, 256)
    body = (
        bytes([inputs, 3, GRID, 0]) + fixed(*np.eye(3).ravel()) + (struct.pack(">HH", 256, 256) if size == 2 else b"")
    )
    grid = samples(lab * (0xFF00 / 0xFFFF if size == 2 else 1), size)
    return tag(b"mft%d" % size, body + inputs * samples(ramp**1.2, size) + grid + 3 * samples(ramp, size))


def staged_table() -> bytes:
    """It has all five steps, and gives XYZ."""
    grid = aligned(bytes(3 * [GRID]).ljust(16, b"\0") + bytes([2, 0, 0, 0]) + samples(grid_points(3)[:, ::-1]))
    matrix = fixed(*(P3_COLOURS.T / 2).ravel(), 0, 0, 0)
    steps = [3 * tag(b"curv", bytes(4)), matrix, 3 * parametric(0, 1.5), grid, 3 * sampled(1.3, 33)]
    offsets = itertools.accumulate((len(step) for step in steps[:-1]), initial=32)
    return tag(b"mAB ", bytes([3, 3, 0, 0]) + struct.pack(">5I", *offsets) + b"".join(steps))


RGB = {
    "Display P3": with_curves(P3_COLOURS, 3 * [parametric(3, 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)]),
    "Adobe RGB": with_gamma(ADOBE_COLOURS, 2.2),
    "three kinds of curve": with_curves(
        SRGB_COLOURS, [sampled(1.8, 65), parametric(1, 2, 1.1, -0.1), parametric(4, 2, 0.9, 0.05, 0.545, 0.4, 0.05, 0)]
    ),
    "an 8-bit table": profile(b"RGB ", b"Lab ", {b"A2B0": lab_table(3, 1)}),
    "a 16-bit table": profile(b"RGB ", b"Lab ", {b"A2B0": lab_table(3, 2)}),
    "a table in stages": profile(b"RGB ", b"XYZ ", {b"A2B0": staged_table()}, version=4),
}
GREY = profile(b"GRAY", b"XYZ ", {b"kTRC": parametric(0, 1.5)})
CMYK = profile(b"CMYK", b"Lab ", {b"A2B0": lab_table(4, 2)})
