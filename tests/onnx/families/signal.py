import numpy as np

from rows import const, element_type, op, row, table, x


def count(value: int) -> np.int64:
    return np.int64(value)


ROWS = [
    row(op("DFT", x(3, 6, 2, 2)), opset=[17, 20]),
    table(
        op("DFT", x(3, 8, 1), onesided=1),
        op("DFT", x(2, 7, 1), count(12)),
        op("DFT", x(5, 2, 3, 2), count(3), count(0), inverse=1),
        op("DFT", x(2, 1, 2)),
        op("DFT", x(3, 5, 2), inverse=1, onesided=1),
        op("DFT", x(3, 4, 2), count(7), inverse=1, onesided=1),
        op("DFT", x(1, 3, 2), count(10), inverse=1, onesided=1),
        source="reference",
    ),
    row(op("DFT", x(2, 11, 1)), types=["float16", "float64"], source="reference"),
    row(op("STFT", x(2, "samples", 1), count(5), const(20)), sizes=[{"samples": 20}, {"samples": 33}]),
    table(
        op("STFT", x(1, 19, 1), count(3), None, count(8), onesided=0),
        op("STFT", x(1, 19), count(3), x(8), count(8)),
    ),
    row(op("STFT", x(2, 12, 2), count(4), const(5), onesided=0), source="reference"),
    *[
        table(op(name, count(9)), op(name, count(8), periodic=0, output_datatype=element_type("float64")), opset=17)
        for name in ("BlackmanWindow", "HammingWindow", "HannWindow")
    ],
    row(op("HammingWindow", count(9), alpha=0.6, beta=0.3), opset=29),
    op("MelWeightMatrix", count(6), count(64), count(16000), 20.0, 7600.0),
    table(
        op("DFT", x(2, 4, 3)),
        op("DFT", x(2, 4, 2), onesided=1),
        op("DFT", x(2, 4, 1), count(0)),
        op("DFT", x(2, 4, 1), None, count(-1)),
        op("STFT", x(1, 8, 1), count(0), const(4)),
        op("STFT", x(1, 8, 1), count(1), const(9)),
        op("STFT", x(1, 8, 1), count(1), const(4), count(5)),
        op("HannWindow", count(-1)),
        op("MelWeightMatrix", count(6), count(64), count(0), 20.0, 7600.0),
        op("MelWeightMatrix", count(6), count(64), count(16000), 20.0, 30000.0),
        error="invalid-model",
    ),
]
