"""Writes images.json.gz: small image files of many kinds, each with what Pillow or a formula says it shows.

pip install numpy pillow pypng && python tests/support/draw_images.py
"""

import base64
import gzip
import io
import json
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import bmp_files
import icc_profiles
import numpy as np
import png
from PIL import Image, ImageCms, ImageDraw, ImageOps

WIDTH, HEIGHT = 37, 21  # Not whole JPEG blocks, nor whole bytes of 1-bit pixels.
ORIENTATION = 0x0112
# Decoders round differently, and Pillow smooths subsampled colour where others repeat it.
LOSSLESS, LOSSY, SUBSAMPLED = 1, 3, 9
CONVERTED, CONVERTED_LOSSY = 2, 4
REDUCED, HALVED_EARLY = 2, 4
P3 = icc_profiles.RGB["Display P3"]

Y, X = np.mgrid[:HEIGHT, :WIDTH]
COLOURS = np.dstack([20 + 6 * X, 30 + 7 * Y, 230 - 3 * X - 4 * Y]).astype(np.uint8)
ALPHA = np.clip(12 * X - 90, 0, 255).astype(np.uint8)
PHOTO = Image.fromarray(COLOURS)
CUTOUT = Image.fromarray(np.dstack([COLOURS, ALPHA]))

Case = dict[str, object]


def text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def save(image: Image.Image, kind: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def on_white(image: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def case(name: str, file: bytes, tolerance: int, shown: Image.Image | None = None) -> Case:
    shown = on_white(shown or ImageOps.exif_transpose(Image.open(io.BytesIO(file))))
    size = {"width": shown.width, "height": shown.height}
    return {"name": name, "file": text(file), **size, "rgb": text(shown.tobytes()), "tolerance": tolerance}


def exif(orientation: int) -> Image.Exif:
    tags = Image.Exif()
    tags.endian = "<" if orientation % 2 else ">"
    tags[0x010F] = "A camera"
    tags[ORIENTATION] = orientation
    return tags


def without(file: bytes, marker: bytes) -> bytes:
    while (start := file.find(marker)) >= 0:
        file = file[:start] + file[start + 2 + int.from_bytes(file[start + 2 : start + 4]) :]
    return file


def jpegs() -> Iterator[Case]:
    full = {"quality": 95, "subsampling": 0}
    plain, grey = save(PHOTO, "JPEG", **full), PHOTO.convert("L")
    yield case("JPEG", plain, LOSSY)
    for name, options in {
        "4:2:0": {},
        "4:2:2": {"subsampling": 1},
        "progressive": {"progressive": True},
        "restart markers": {"restart_marker_blocks": 2},
        "progressive, a restart marker for each row": {"progressive": True, "restart_marker_rows": 1},
        "progressive, uneven restart markers": {"progressive": True, "restart_marker_blocks": 2},
    }.items():
        yield case(f"JPEG, {name}", save(PHOTO, "JPEG", quality=95, **options), SUBSAMPLED)
    yield case("JPEG, grey", save(grey, "JPEG", **full), LOSSY)
    yield case("JPEG, grey, sampled 2 x 2", save(grey, "JPEG", subsampling=2), LOSSY)
    restarted = save(grey, "JPEG", subsampling=2, restart_marker_blocks=4)
    yield case("JPEG, grey, sampled 2 x 2, restart markers", restarted, LOSSY)
    yield case("JPEG, a padded restart marker", restarted.replace(b"\xff\xd1", b"\xff\xff\xff\xd1"), LOSSY)
    says_rgb = b"\xff\xee\0\x0eAdobe\0d\0\0\0\0\0\xff\xdb"
    yield case("JPEG, JFIF with Adobe's segment for RGB", plain.replace(b"\xff\xdb", says_rgb, 1), LOSSY)
    yield case("JPEG, stored as RGB", save(PHOTO, "JPEG", keep_rgb=True, **full), LOSSY)
    inks = Image.fromarray(np.dstack([255 - COLOURS, 5 * Y]).astype(np.uint8), "CMYK")
    cmyk = save(inks, "JPEG", **full)
    yield case("JPEG, CMYK", cmyk, LOSSY)
    transform = cmyk.index(b"Adobe") + 11
    yield case("JPEG, YCCK", cmyk[:transform] + b"\2" + cmyk[transform + 1 :], LOSSY)
    yield case("JPEG, CMYK without Adobe's segment", without(cmyk, b"\xff\xee"), LOSSY)
    yield case("JPEG, a webcam's frame without Huffman tables", without(plain, b"\xff\xc4"), LOSSY)
    yield case("JPEG, stray bytes between segments", plain.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1), LOSSY)
    yield case("JPEG, padding before the end", plain[:-2] + bytes(500) + plain[-2:], LOSSY)
    yield case("JPEG, stray bytes before the end", plain[:-2] + bytes(range(30)) + plain[-2:], LOSSY)
    yield case("JPEG, bytes after the end", plain + b"trailer", LOSSY)
    yield case("JPEG, two pictures", save(PHOTO, "MPO", save_all=True, append_images=[grey], **full), LOSSY)
    for orientation in range(1, 10):
        yield case(f"JPEG, orientation {orientation}", save(PHOTO, "JPEG", exif=exif(orientation), **full), LOSSY)


def written(samples: np.ndarray, **options: object) -> bytes:
    file = io.BytesIO()
    png.Writer(WIDTH, HEIGHT, **options).write(file, samples.reshape(HEIGHT, -1).tolist())
    return file.getvalue()


def pngs() -> Iterator[Case]:
    files = {mode: save(CUTOUT.convert(mode), "PNG") for mode in ["RGB", "RGBA", "L", "LA", "1"]}
    files |= {
        "palette": save(PHOTO.quantize(200), "PNG"),
        "4-bit palette with alpha": save(CUTOUT.quantize(16), "PNG", bits=4),
        "a transparent colour": save(PHOTO, "PNG", transparency=PHOTO.getpixel((3, 2))),
        "a transparent grey": save(PHOTO.convert("L"), "PNG", transparency=100),
        "interlaced": written(COLOURS, greyscale=False, interlace=True),
        "2-bit grey, interlaced": written((X + Y) % 4, greyscale=True, bitdepth=2, interlace=True),
        "animated": save(PHOTO, "PNG", save_all=True, append_images=[ImageOps.invert(PHOTO)]),
        "bytes after the end": save(PHOTO, "PNG") + b"trailer",
    }
    files |= {f"orientation {each}": save(PHOTO, "PNG", exif=exif(each)) for each in range(1, 9)}
    for name, file in files.items():
        yield case(f"PNG, {name}", file, LOSSLESS)
    # Pillow obeys EXIF data after the pixels, which the PNG standard does not allow and browsers ignore.
    chunks = list(png.Reader(bytes=files["orientation 6"]).chunks())
    late = io.BytesIO()
    png.write_chunks(late, sorted(chunks, key=lambda chunk: [b"IHDR", b"IDAT", b"eXIf", b"IEND"].index(chunk[0])))
    yield case("PNG, an orientation after the pixels", late.getvalue(), LOSSLESS, PHOTO)
    # Pillow clips 16-bit grey. 257 v + 100 of 65535 is nearest to v of 255.
    for mode in ["L", "LA", "RGB", "RGBA"]:
        image = CUTOUT.convert(mode)
        samples = np.minimum(np.asarray(image).astype(int) * 257 + 100, 65535)
        file = written(samples, greyscale="L" in mode, alpha="A" in mode, bitdepth=16)
        yield case(f"PNG, 16-bit {mode}", file, 2, image)


def managed(image: Image.Image, profile: bytes) -> Image.Image:
    """The image in sRGB, by Little CMS."""
    return ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB")


def profiled() -> Iterator[Case]:
    def both(name: str, image: Image.Image, profile: bytes, applies: bool = True) -> Iterator[Case]:
        for kind, tolerance in {"PNG": CONVERTED, "JPEG": CONVERTED_LOSSY}.items():
            file = save(image, kind, icc_profile=profile, quality=100, subsampling=0)
            stored = Image.open(io.BytesIO(file))
            yield case(f"{kind}, {name}", file, tolerance, managed(stored, profile) if applies else stored)

    # A colour at the edge of sRGB would magnify the rounding of a JPEG's decoder.
    pale, grey = Image.fromarray(COLOURS // 2 + 80), PHOTO.convert("L")
    for name, profile in icc_profiles.RGB.items():
        yield from both(name, pale, profile)
    yield from both("a grey profile", grey, icc_profiles.GREY)
    yield from both("a profile for other samples", PHOTO, icc_profiles.GREY, applies=False)
    yield from both("a profile that is cut off", PHOTO, P3[:300], applies=False)
    inks = Image.fromarray(np.dstack([255 - np.asarray(pale), 0 * Y]).astype(np.uint8), "CMYK")
    cmyk = save(inks, "JPEG", icc_profile=icc_profiles.CMYK, quality=100, subsampling=0)
    yield case("JPEG, a CMYK profile", cmyk, CONVERTED_LOSSY, managed(inks, icc_profiles.CMYK))
    in_parts = save(pale, "JPEG", icc_profile=icc_profiles.padded(P3, 70_000), quality=100, subsampling=0)
    yield case("JPEG, a profile in two parts", in_parts, CONVERTED_LOSSY, managed(pale, P3))
    vivid = managed(PHOTO, P3)
    yield case("PNG, Display P3 beyond sRGB", save(PHOTO, "PNG", icc_profile=P3), CONVERTED, vivid)
    vivid.putalpha(Image.fromarray(ALPHA))
    yield case("PNG, Display P3 with alpha", save(CUTOUT, "PNG", icc_profile=P3), CONVERTED + 1, vivid)


def colour_chunks() -> Iterator[Case]:
    def with_chunks(name: str, profile: bytes | None, **bodies: bytes) -> Case:
        header, *rest = png.Reader(bytes=save(PHOTO, "PNG")).chunks()
        file = io.BytesIO()
        png.write_chunks(file, [header, *((kind.encode(), body) for kind, body in bodies.items()), *rest])
        return case(f"PNG, {name}", file.getvalue(), CONVERTED, managed(PHOTO, profile) if profile else PHOTO)

    def numbers(*values: float) -> bytes:
        return b"".join(round(100_000 * value).to_bytes(4) for value in values)

    linear = icc_profiles.with_gamma(icc_profiles.SRGB_COLOURS, 1)
    p3_primaries = numbers(0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
    yield with_chunks("a linear gamma", linear, gAMA=numbers(1))
    yield with_chunks("the usual gamma", None, gAMA=numbers(1 / 2.2))
    yield with_chunks("sRGB over a gamma", None, sRGB=b"\0", gAMA=numbers(1))
    yield with_chunks("primaries without a gamma", None, cHRM=p3_primaries)
    wide = icc_profiles.with_gamma(icc_profiles.P3_COLOURS, 2)
    yield with_chunks("a gamma with primaries", wide, gAMA=numbers(0.5), cHRM=p3_primaries)
    yield with_chunks("cICP over a profile", P3, cICP=bytes([12, 13, 0, 1]), iCCP=b"a\0\0" + zlib.compress(linear))


def webps() -> Iterator[Case]:
    exact = {"lossless": True}
    yield case("WebP, lossless", save(PHOTO, "WEBP", **exact), LOSSLESS)
    yield case("WebP, lossless and transparent", save(CUTOUT, "WEBP", **exact), LOSSLESS)
    yield case("WebP, lossy", save(PHOTO, "WEBP"), LOSSY)
    yield case("WebP, transparent", save(CUTOUT, "WEBP"), LOSSY)
    yield case("WebP, bytes after the end", save(PHOTO, "WEBP") + b"trailer", LOSSY)
    yield case("WebP, Display P3", save(PHOTO, "WEBP", icc_profile=P3, **exact), CONVERTED, managed(PHOTO, P3))
    yield case("WebP, an orientation", save(PHOTO, "WEBP", exif=exif(6), **exact), LOSSLESS, PHOTO)
    frames = {"save_all": True, "append_images": [ImageOps.invert(PHOTO)]}
    yield case("WebP, animated", save(PHOTO, "WEBP", **frames), LOSSY)
    # The encoder crops the transparent margins off the frame.
    inset = ImageOps.expand(CUTOUT.crop((10, 4, WIDTH - 3, HEIGHT - 5)), (10, 4, 3, 5))
    yield case("WebP, a small first frame", save(inset, "WEBP", background=(9, 9, 9, 255), **frames, **exact), LOSSLESS)


def gifs() -> Iterator[Case]:
    colours = PHOTO.quantize(100)
    plain = save(colours, "GIF", interlace=False)
    yield case("GIF", plain, LOSSLESS)
    yield case("GIF, interlaced", save(colours, "GIF", interlace=True), LOSSLESS)
    yield case("GIF, two colours", save(PHOTO.convert("1"), "GIF"), LOSSLESS)
    yield case("GIF, transparent", save(colours, "GIF", transparency=7, comment=600 * b"a"), LOSSLESS)
    yield case("GIF, a palette of the frame's own", save(colours, "GIF", include_color_table=True), LOSSLESS)
    yield case("GIF, animated", save(PHOTO, "GIF", save_all=True, append_images=[ImageOps.invert(PHOTO)]), LOSSLESS)
    yield case("GIF, without its trailer", plain[:-1], LOSSLESS)

    # Pillow fills the rest of the canvas with a colour, and browsers leave it transparent.
    def placed(name: str, screen: tuple[int, int], corner: tuple[int, int], size: tuple[int, int]) -> Case:
        file = bytearray(plain)
        struct.pack_into("<HH", file, 6, *screen)
        struct.pack_into("<HH", file, file.index(struct.pack("<cIHH", b",", 0, WIDTH, HEIGHT)) + 1, *corner)
        shown = Image.new("RGBA", size)
        shown.paste(colours.convert("RGBA"), corner)
        return case(f"GIF, {name}", bytes(file), LOSSLESS, shown)

    yield placed("a small first frame", (45, 30), (5, 3), (45, 30))
    yield placed("a frame beyond the canvas", (20, 30), (2, 1), (WIDTH + 2, 30))
    yield placed("a canvas of no size", (0, 0), (0, 0), (WIDTH, HEIGHT))


def bmps() -> Iterator[Case]:
    yield case("BMP", save(PHOTO, "BMP"), LOSSLESS)
    for name, image in {"grey": PHOTO.convert("L"), "1-bit": PHOTO.convert("1"), "palette": PHOTO.quantize(99)}.items():
        yield case(f"BMP, {name}", save(image, "BMP"), LOSSLESS)
    yield case("BMP, a fourth byte that is not declared", save(CUTOUT, "BMP"), LOSSLESS)
    for name, file in bmp_files.known_to_pillow(PHOTO, CUTOUT).items():
        yield case(f"BMP, {name}", file, LOSSLESS)
    for name, (file, shown) in bmp_files.others(PHOTO, CUTOUT).items():
        yield case(f"BMP, {name}", file, LOSSLESS, shown)
    yield case("BMP, Display P3", bmp_files.with_profile(PHOTO, P3), CONVERTED, managed(PHOTO, P3))


def resized() -> Case:
    """Noise shows any shift or skipped pixel. Each channel is resized in float, so nothing is rounded."""
    noise = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    channels = [Image.fromarray(noise[..., index].astype(np.float32)) for index in range(3)]
    results = []
    for width, height in [(1, 1), (8, 8), (16, 9), (36, 22), (50, 5), (5, 50)]:
        values = np.dstack([each.resize((width, height), Image.Resampling.BILINEAR) for each in channels])
        results.append({"width": width, "height": height, "values": values.astype(float).round(3).ravel().tolist()})
    return {"file": text(save(Image.fromarray(noise), "PNG")), "results": results}


def drawing(width: int, height: int, mode: str = "RGB") -> Image.Image:
    """Sharp shapes, which show any shift. In RGBA, the transparent parts have a colour that must not bleed."""
    image, random = Image.new("RGBA", (width, height), (200, 90, 110, 0)), np.random.default_rng(2)
    pen = ImageDraw.Draw(image)
    for _ in range(40):
        corner, size = random.integers(-50, (width, height)), random.integers(3, (width // 4, height // 4))
        pen.rectangle([*corner, *(corner + size)], tuple(random.integers(60, 210, 3).tolist()))
    return image.convert(mode)


def reduced() -> Iterator[Case]:
    """Files that are large enough to be reduced as they are decoded, with Pillow's resize of the whole image."""

    def large(name: str, file: bytes, tolerance: int = REDUCED, profile: bytes | None = None) -> Case:
        whole = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
        shown = on_white(managed(whole, profile) if profile else whole)
        return case(name, file, tolerance, shown.resize((128, 24), Image.Resampling.BILINEAR))

    # A JPEG is halved sooner than other files are reduced, at the price of a level or two more at a sharp edge.
    yield large("JPEG, halved at the least size", save(drawing(961, 963), "JPEG"), HALVED_EARLY)
    odd = drawing(1601, 1703)
    for each in [1, 3, 6, 7]:
        yield large(f"JPEG, halved, orientation {each}", save(odd, "JPEG", exif=exif(each), optimize=True))
    yield large("JPEG, halved, Display P3", save(odd, "JPEG", icc_profile=P3, optimize=True), CONVERTED_LOSSY, P3)
    yield large("JPEG, halved, CMYK", save(odd.convert("CMYK"), "JPEG", optimize=True))
    yield large("JPEG, a quarter, progressive", save(drawing(3101, 3203), "JPEG", progressive=True))
    yield large("JPEG, an eighth", save(drawing(6205, 6150), "JPEG", exif=exif(8), optimize=True))
    cutout = drawing(1601, 1555, "RGBA")
    # Stripes that a mean of blocks would alias, and a border within the last pixel of a block.
    for x in [*range(100, 700, 3), 1600]:
        cutout.paste((0, 0, 0, 255), (x, 0, x + 1, 1555))
    yield large("PNG, transparent", save(cutout, "PNG", exif=exif(5)))
    yield large("PNG, a third", save(drawing(2404, 2350, "L"), "PNG"))
    interlaced = io.BytesIO()
    png.Writer(*cutout.size, greyscale=True, interlace=True).write(interlaced, np.asarray(cutout.convert("L")).tolist())
    yield large("PNG, interlaced", interlaced.getvalue())
    shapes = drawing(1601, 1555, "RGBA")
    yield large("WebP, lossless", save(shapes, "WEBP", lossless=True, exact=True))
    yield large("WebP, lossy", save(drawing(1602, 1556), "WEBP"))
    yield large("WebP, lossy, odd sides", save(shapes, "WEBP"))
    yield large("GIF", save(shapes, "GIF"))
    yield large("BMP", save(cutout.convert("L").convert("1", dither=Image.Dither.NONE), "BMP"))


if __name__ == "__main__":
    document = {
        "portable": [*jpegs(), *pngs(), *webps(), *gifs(), *bmps(), *profiled(), *colour_chunks()],
        "browserOnly": [case("AVIF", save(PHOTO, "AVIF", subsampling="4:4:4"), SUBSAMPLED)],
        "resized": resized(),
        "reduced": [*reduced()],
    }
    Path(__file__).with_name("images.json.gz").write_bytes(gzip.compress(json.dumps(document).encode(), mtime=0))
