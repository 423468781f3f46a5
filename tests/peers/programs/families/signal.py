"""TFLite Micro's audio front end, answered by TFLite Micro. Nothing here is quantized, so integers are exact."""

from collections.abc import Sequence

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from programs.graph import Graph, Operand, Wire, like, wire
from programs.peers import Micro
from programs.program import Steps, program, stream, with_reset
from rows import Shape

FULL = (-32768, 32768)
SPANS = {np.int16: FULL, np.int32: (-(2**30), 2**30), np.float32: (-1, 1)}


def signal(graph: Graph, name: str, operands: Sequence[Operand], *outputs: Wire, **options: object) -> Sequence[Wire]:
    """The outputs are the graph's too, until a later operator's replace them."""
    graph.emit(f"Signal{name}", operands, outputs, custom_options=bytes(flexbuffers.Dumps(options)))
    graph.returns(*outputs)
    return outputs


def _samples(graph: Graph, *shape: int, dtype: type = np.int16) -> Wire:
    return graph.input("x", *shape, dtype=dtype, span=SPANS[dtype])


def _type(x: Wire) -> int:
    return getattr(schema.TensorType, x.dtype.name.upper())


def _magnitudes(graph: Graph, count: int, bits: int) -> np.ndarray:
    """Of every length up to `bits`."""
    return graph.random.integers(0, 2**bits, count, np.uint64) >> graph.random.integers(0, bits, count, np.uint64)


def _when_valid(graph: Graph, values: Wire, valid: Wire) -> None:
    """Until it is valid, the output holds whatever was there."""
    graph.returns(*graph.emit("SELECT_V2", [valid, values, np.int16(0)], [like(values)]), valid)


def window(graph: Graph, shape: Shape, shift: int) -> Steps:
    x = _samples(graph, *shape)
    signal(graph, "Window", [x, graph.uniform(shape[-1], span=(-500, 4097)).astype(np.int16)], like(x), shift=shift)
    return [graph.run()]


def auto_scale(graph: Graph, size: int) -> Steps:
    signal(graph, "FftAutoScale", [_samples(graph, size)], wire(size, dtype=np.int16), wire(dtype=np.int32))
    peaks = [0, 1, -1, 255, 256, -256, 16383, 16384, -16384, 32767, -32767]
    return [graph.run(x=graph.random.permutation([peak, *(peak * graph.uniform(size - 1))])) for peak in peaks]


def rfft(graph: Graph, dtype: type, length: int, shape: Shape) -> Steps:
    x = _samples(graph, *shape, dtype=dtype)
    signal(graph, "Rfft", [x], like(x, (*shape[:-1], length + 2)), T=_type(x), fft_length=length)
    return [graph.run(), graph.run(x=graph.run().inputs["x"] / 100)]


def irfft(graph: Graph, dtype: type, length: int, outer: Shape) -> Steps:
    x = _samples(graph, *outer, length + 2, dtype=dtype)
    signal(graph, "Irfft", [x], like(x, (*outer, length)), T=_type(x), fft_length=length)
    return [graph.run(x=graph.run().inputs["x"] / divisor) for divisor in (2, 100)]


def energy(graph: Graph, start: int, end: int) -> Steps:
    """Only the bins from `start` to `end` are written."""
    [bins] = signal(graph, "Energy", [_samples(graph, 34)], wire(17, dtype=np.uint32), start_index=start, end_index=end)
    if end - start < 17:
        # TFLite Micro cannot slice uint32.
        [signed] = graph.emit("CAST", [bins], [wire(17, dtype=np.int32)])
        graph.returns(graph.op("STRIDED_SLICE", signed, [start], [end], [1], shape=(end - start,)))
    return [graph.run(), graph.run(x=[-32768, 32767, 32767] * 11 + [0])]


def filter_bank(graph: Graph, channels: int) -> Steps:
    widths = graph.random.integers(0, 6, channels + 1)
    # Bands overlap, and there are gaps between their weights.
    starts, weight_starts = 1 + 3 * np.arange(channels + 1), np.cumsum(widths + 1) - widths
    weights = graph.random.integers(0, 4097, weight_starts[-1] + widths[-1])
    x = graph.input("x", 3 * channels + 8, dtype=np.uint32, span=(0, 2**32))
    tables = [each.astype(np.int16) for each in (weights, 4096 - weights, starts, weight_starts, widths)]
    signal(graph, "FilterBank", [x, *tables], wire(channels, dtype=np.uint64), num_channels=channels)
    return [graph.run(), graph.run()]


def square_root(graph: Graph) -> Steps:
    operands = [graph.input("x", 40, dtype=np.uint64), graph.input("bits", dtype=np.int32)]
    signal(graph, "FilterBankSquareRoot", operands, wire(40, dtype=np.uint32))
    # Around the point where a root is rounded up, and where doing so would overflow.
    roots = [1, 2, 255, 46340, 65534, 65535, 65536, 2**31, 2**32 - 2, 2**32 - 1]
    edges = [root * root + extra for root in roots for extra in (-1, root, root + 1, 2 * root)]
    return [graph.run(x=edges, bits=0), *(graph.run(x=_magnitudes(graph, 40, 64), bits=bits) for bits in (0, 3, 15))]


def spectral_subtraction(graph: Graph, clamping: bool, smoothing_bits: int = 10, bits: int = 14) -> Steps:
    x, one = graph.input("x", 9, dtype=np.uint32), 1 << bits
    options = {
        "num_channels": 9,
        "clamping": clamping,
        "smoothing": one // 5,
        "one_minus_smoothing": one - one // 5,
        "alternate_smoothing": one // 3,
        "alternate_one_minus_smoothing": one - one // 3,
        "min_signal_remaining": one // 20,
        "smoothing_bits": smoothing_bits,
        "spectral_subtraction_bits": bits,
    }
    signal(graph, "FilterBankSpectralSubtraction", [x], like(x), like(x), **options)
    return with_reset([graph.run(x=_magnitudes(graph, 9, length)) for length in (22, 22, 12, 22, 32)])


def _gain_table() -> np.ndarray:
    """The gains of 0 and 1, then a parabola for each power of two, in rows of four."""
    start = 2.0 ** np.arange(1, 32)
    first, middle, last = (2**21 * (x / 128 + 80) ** -0.95 for x in (start, 1.5 * start, 2 * start))
    slope = 4 * (middle - first) - (last - first)
    rows = np.stack([first, slope, last - first - slope, 0 * first], axis=1)
    return np.rint([32636, 32633, *rows.flat][:125]).astype(np.int16)


def pcan(graph: Graph, snr_shift: int) -> Steps:
    x, noise = graph.input("x", 40, dtype=np.uint32), graph.input("noise", 40, dtype=np.uint32)
    signal(graph, "PCAN", [x, noise, _gain_table()], like(x), snr_shift=snr_shift)
    noises = [range(40), _magnitudes(graph, 40, 20), _magnitudes(graph, 40, 32)]
    return [graph.run(x=_magnitudes(graph, 40, bits), noise=each) for each in noises for bits in (10, 32)]


def logarithm(graph: Graph, scale: int, bits: int) -> Steps:
    x = graph.input("x", 40, dtype=np.uint32)
    signal(graph, "FilterBankLog", [x], wire(40, dtype=np.int16), output_scale=scale, input_correction_bits=bits)
    return [graph.run(x=range(40)), *(graph.run(x=_magnitudes(graph, 40, 32)) for _ in range(4))]


def _frames(graph: Graph, x: Wire, size: int, step: int, prefill: bool) -> Sequence[Wire]:
    outputs = like(x, (*x.shape[:-1], x.shape[-1] // step, size)), wire(dtype=np.bool_)
    return signal(graph, "Framer", [x], *outputs, frame_size=size, frame_step=step, prefill=prefill)


def framer(graph: Graph, prefill: bool, shape: Shape = (3,), size: int = 8, step: int = 3) -> Steps:
    _when_valid(graph, *_frames(graph, _samples(graph, *shape), size, step, prefill))
    return stream(graph, 6)


def delay(graph: Graph, shape: Shape, length: int) -> Steps:
    x = _samples(graph, *shape)
    signal(graph, "Delay", [x], like(x), delay_length=length)
    return stream(graph, 5) if length else [graph.run(), graph.run()]


def stacker(graph: Graph, left: int, right: int, step: int) -> Steps:
    outputs = wire(3 * (left + 1 + right), dtype=np.int16), wire(dtype=np.bool_)
    options = {"num_channels": 3, "stacker_left_context": left, "stacker_right_context": right, "stacker_step": step}
    _when_valid(graph, *signal(graph, "Stacker", [_samples(graph, 3)], *outputs, **options))
    return stream(graph, 8)


def _overlap(graph: Graph, x: Wire, step: int) -> None:
    signal(graph, "OverlapAdd", [x], like(x, (*x.shape[:-2], x.shape[-2] * step)), T=_type(x), frame_step=step)


def overlap_add(graph: Graph, dtype: type, shape: Shape, step: int) -> Steps:
    _overlap(graph, _samples(graph, *shape, dtype=dtype), step)
    return stream(graph, 4)


def there_and_back(graph: Graph) -> Steps:
    frames, _ = _frames(graph, _samples(graph, 16), size=16, step=8, prefill=True)
    [faded] = signal(graph, "Window", [frames, (4096 * np.hanning(16)).astype(np.int16)], like(frames), shift=12)
    [spectra] = signal(graph, "Rfft", [faded], like(faded, (2, 18)), T=_type(faded), fft_length=16)
    _overlap(graph, *signal(graph, "Irfft", [spectra], like(faded), T=_type(faded), fft_length=16), step=8)
    return stream(graph)


# Half of the length is a power of four, or twice one: the transform is made of steps of radix 4 and 2.
TRANSFORMS = [(16, (16,)), (32, (2, 25)), (4, (2, 3, 4)), (8, (3, 5)), (128, (128,)), (512, (480,))]
FRAMES = [{}, {"shape": (2, 9)}, {"shape": (2, 2, 4), "size": 5, "step": 4}]

PROGRAMS = [
    each.on(Micro)
    for each in [
        *(program("SignalWindow", window, shape=s, shift=n) for s, n in [((2, 19), 12), ((33,), 11), ((2, 2, 8), 15)]),
        *(program("SignalFftAutoScale", auto_scale, size=size) for size in [7, 32]),
        *(program("SignalRfft", rfft, t, length=n, shape=s) for t in SPANS for n, s in TRANSFORMS),
        *(program("SignalIrfft", irfft, t, length=n, outer=s[:-1]) for t in SPANS for n, s in TRANSFORMS),
        *(program("SignalEnergy", energy, start=start, end=end) for start, end in [(3, 14), (0, 17)]),
        *(program("SignalFilterBank", filter_bank, channels=channels) for channels in [7, 1, 40]),
        program("SignalFilterBankSquareRoot", square_root),
        *(
            program("SignalFilterBankSpectralSubtraction", spectral_subtraction, clamping, **settings)
            for clamping in [False, True]
            for settings in [{}, {"smoothing_bits": 0, "bits": 12}]
        ),
        *(program("SignalPCAN", pcan, snr_shift=shift) for shift in [6, 0, 12]),
        *(program("SignalFilterBankLog", logarithm, scale=s, bits=n) for s, n in [(64, 3), (1600, 0), (1, 0)]),
        *(program("SignalFramer", framer, prefill, **each) for prefill in [False, True] for each in FRAMES),
        *(
            program("SignalDelay", delay, shape=s, length=n)
            for s, n in [((2, 4), 3), ((3,), 7), ((2, 2, 4), 4), ((5,), 0)]
        ),
        *(program("SignalStacker", stacker, *each) for each in [(1, 1, 1), (2, 0, 2), (0, 2, 2), (1, 2, 3), (0, 3, 1)]),
        *(
            program("SignalOverlapAdd", overlap_add, dtype, shape=shape, step=step)
            for dtype in [np.int16, np.float32]
            for shape, step in [((1, 8), 3), ((3, 6), 2), ((2, 2, 5), 4)]
        ),
        program("SignalOverlapAdd", there_and_back),
    ]
]
