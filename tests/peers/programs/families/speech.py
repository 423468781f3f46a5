"""AudioSpectrogram and Mfcc."""

import numpy as np
from flatbuffers import flexbuffers

from programs.graph import Graph, Operand, Wire, wire
from programs.program import Steps, program


def _spectrogram(graph: Graph, x: Wire, size: int, stride: int, squared: bool) -> Wire:
    samples, channels = x.shape
    frames = -1 if samples < 0 else max(0, (samples - size) // stride + 1)
    y = wire(channels, frames, (1 << (size - 1).bit_length()) // 2 + 1)
    options = {"window_size": size, "stride": stride, "magnitude_squared": squared}
    return graph.emit("AudioSpectrogram", [x], [y], custom_options=bytes(flexbuffers.Dumps(options)))[0]


def _mfcc(graph: Graph, x: Wire, rate: Operand, limits: tuple[float, float], bands: int, terms: int) -> Wire:
    options = {
        "lower_frequency_limit": limits[0],
        "upper_frequency_limit": limits[1],
        "filterbank_channel_count": bands,
        "dct_coefficient_count": terms,
    }
    y = wire(*x.shape[:2], terms)
    return graph.emit("Mfcc", [x, rate], [y], custom_options=bytes(flexbuffers.Dumps(options)))[0]


def spectrogram(graph: Graph, squared: bool, samples: int, channels: int, window: int, stride: int) -> Steps:
    graph.returns(_spectrogram(graph, graph.input("x", samples, channels), window, stride, squared))
    return [graph.run()]


def any_length(graph: Graph) -> Steps:
    graph.signature = "serving_default"
    graph.returns(_spectrogram(graph, graph.input("x", -1, 1), 12, 5, True))
    return [graph.run(samples) for samples in [12, 40, 16]]


def mfcc(
    graph: Graph,
    bins: int,
    rate: int = 16000,
    limits: tuple[float, float] = (20, 4000),
    bands: int = 40,
    terms: int = 13,
) -> Steps:
    x = graph.input("x", 2, 2, bins, span=(0, 30))
    graph.returns(_mfcc(graph, x, rate, limits, bands, terms))
    return [graph.run(), graph.run(x=np.zeros(x.shape))]


def live_rate(graph: Graph) -> Steps:
    x, rate = graph.input("x", 1, 2, 33, span=(0, 30)), graph.input("rate", 1, dtype=np.int32)
    graph.returns(_mfcc(graph, x, rate, (20, 4000), 8, 5))
    return [*(graph.run(rate=[each]) for each in [16000, 8000, 22050]), graph.run(rate=[0], rejected=True)]


def pure_tone(graph: Graph) -> Steps:
    """The far bins hold little more than the samples' rounding, and the logarithm makes that count."""
    power = _spectrogram(graph, graph.input("x", 640, 1), 480, 160, True)
    graph.returns(_mfcc(graph, power, 16000, (20, 7600), 40, 40))
    return [graph.run(x=np.sin(np.arange(640) * 2 * np.pi * 500 / 16000)[:, None])]


FRAMINGS = [(70, 2, 20, 9), (64, 1, 64, 1), (50, 3, 8, 13), (9, 1, 2, 1), (11, 1, 3, 2), (5, 2, 8, 4)]
BANKS = [
    {"bins": 129},
    {"bins": 33, "limits": (0, 8000), "bands": 10, "terms": 10},
    {"bins": 65, "rate": 44100, "limits": (300.9, 9000.7), "bands": 12, "terms": 1},
    {"bins": 20, "rate": 8000, "bands": 1, "terms": 1},
    {"bins": 3, "limits": (20, 3000), "bands": 4, "terms": 1},
]

PROGRAMS = [
    *(
        program(
            "AudioSpectrogram", spectrogram, squared, samples=samples, channels=channels, window=window, stride=stride
        )
        for samples, channels, window, stride in FRAMINGS
        for squared in [False, True]
    ),
    program("AudioSpectrogram", any_length),
    *(program("Mfcc", mfcc, **each) for each in BANKS),
    program("Mfcc", live_rate),
    program("Mfcc", pure_tone),
]
