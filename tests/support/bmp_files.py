"""Writes the kinds of BMP that Pillow does not, for draw_images.py."""

import itertools
import struct

import numpy as np
from PIL import Image

RUNS_8, RUNS_4, MASKS = 1, 2, 3
ARGB = (0xFF0000, 0xFF00, 0xFF, 0xFF000000)


def assembled(header: bytes, tables: bytes, pixels: bytes) -> bytes:
    start = 14 + len(header) + len(tables)
    return struct.pack("<2sIII", b"BM", start + len(pixels), 0, start) + header + tables + pixels


def header_of(size: tuple[int, int], bits: int, compression: int = 0, rest: bytes = b"", length: int = 40) -> bytes:
    return struct.pack("<IiiHHI20x", length, *size, 1, bits, compression) + rest.ljust(length - 40, b"\0")


def rows_of(samples: np.ndarray) -> bytes:
    """From the bottom, each padded to four bytes."""
    return b"".join(row.tobytes() + bytes(-row.nbytes % 4) for row in samples[::-1])


def packed(indices: np.ndarray, bits: int) -> np.ndarray:
    return np.packbits(np.unpackbits(indices[..., None], axis=-1)[..., -bits:].reshape(*indices.shape[:-1], -1), -1)


def palette_of(image: Image.Image, bits: int, padding: bytes = b"\0") -> bytes:
    colours = np.resize(np.array(image.getpalette(), np.uint8), (2**bits, 3))
    return b"".join(colour[::-1].tobytes() + padding for colour in colours)


def indexed(image: Image.Image, bits: int) -> bytes:
    return assembled(header_of(image.size, bits), palette_of(image, bits), rows_of(packed(np.asarray(image), bits)))


def masked(image: Image.Image, bits: int, masks: tuple[int, ...], length: int, compression: int = MASKS) -> bytes:
    words = np.zeros(image.size[::-1], np.int64)
    for channel, mask in zip(image.split(), masks, strict=False):
        step = mask & -mask
        words |= np.round(np.asarray(channel) / 255 * (mask // step)).astype(np.int64) * step
    table = struct.pack(f"<{len(masks)}I", *masks)
    # The fourth version names its colour space.
    rest = table.ljust(16, b"\0") + b"BGRs" if length >= 108 else table if compression else b""
    return assembled(
        header_of(image.size, bits, compression, rest, length), b"", rows_of(words.astype(f"<u{bits // 8}"))
    )


def in_runs(image: Image.Image, bits: int, first: bytes = b"") -> bytes:
    """Each row has six pixels as they are, and then runs."""
    data = first
    for row in np.asarray(image)[::-1]:
        literal = packed(row[:6], bits).tobytes()
        data += b"\0\6" + literal + bytes(len(literal) % 2)
        for index, run in itertools.groupby(row[6:].tolist()):
            data += bytes([len(list(run)), index * (17 if bits == 4 else 1)])
        data += b"\0\0"
    height = image.height + (first[3] if first else 0)
    header = header_of((image.width, height), bits, RUNS_8 if bits == 8 else RUNS_4)
    return assembled(header, palette_of(image, bits), data[:-1] + b"\1")


def known_to_pillow(photo: Image.Image, cutout: Image.Image) -> dict[str, bytes]:
    few, bgr = photo.quantize(16), np.asarray(photo)[..., ::-1]
    os2 = struct.pack("<IHHHH", 12, *photo.size, 1, 8)
    return {
        "4-bit": indexed(few, 4),
        "from the top": assembled(header_of((photo.width, -photo.height), 24), b"", rows_of(bgr[::-1])),
        "OS/2's header": assembled(os2, palette_of(few, 8, b""), rows_of(np.asarray(few))),
        "16-bit": masked(photo, 16, (0x7C00, 0x3E0, 0x1F), 40, compression=0),
        "16-bit with masks": masked(photo, 16, (0xF800, 0x7E0, 0x1F), 40),
        "alpha": masked(cutout, 32, ARGB, 124),
        "alpha in a header of 56 bytes": masked(cutout, 32, (0xFF000000, 0xFF0000, 0xFF00, 0xFF), 56),
        "8-bit runs": in_runs(few, 8),
        "4-bit runs": in_runs(few, 4),
    }


def others(photo: Image.Image, cutout: Image.Image) -> dict[str, tuple[bytes, Image.Image]]:
    """Each comes with what it shows."""
    four, few, clear = photo.quantize(4), photo.quantize(16), photo.copy()
    clear.putalpha(0)
    skipped = Image.new("RGBA", (photo.width, photo.height + 2), "black")
    skipped.paste(few.convert("RGBA"))
    return {
        "2-bit": (indexed(four, 2), four),
        "10 bits for each colour": (masked(photo, 32, (0x3FF00000, 0xFFC00, 0x3FF), 40), photo),
        "alpha that is all zero": (masked(clear, 32, ARGB, 108), clear),
        "alpha that is all zero, without masks": (masked(clear, 32, ARGB, 108, compression=0), clear),
        "alpha without masks for the colours": (masked(cutout, 32, ARGB, 108, compression=0), cutout),
        "runs that skip pixels": (in_runs(few, 8, first=b"\0\2\0\2"), skipped),
    }


def with_profile(photo: Image.Image, profile: bytes) -> bytes:
    pixels = rows_of(np.asarray(photo)[..., ::-1])
    rest = struct.pack("<16x4s48xIII", b"DEBM", 4, 124 + len(pixels), len(profile))
    return assembled(header_of(photo.size, 24, 0, rest, 124), b"", pixels + profile)
