"""Writes cases for the reference backend alone: large integer tensors at many scales, where rare roundings show."""

import argparse
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from case_file import Case, Step, encode_cases
from exact import SignedMicro
from model_writer import Operator, Subgraph, Tensor, write_model
from programs.peers import LiteRt, Peer
from quantization import Quantization, covering, fixed, log_probability, symmetric

Shape = tuple[int, ...]
IMAGE = (1, 12, 12, 16)
SIGNED = (np.int8, np.int16)
EIGHT_BITS = (np.int8, np.uint8)
ALL = (*SIGNED, np.uint8)


class Draw:
    """Tensors of one type. Every other draw has round ranges, whose ratios put many results on a tie."""

    def __init__(self, name: str, dtype: type, is_round: bool) -> None:
        self.random = np.random.default_rng(zlib.crc32(name.encode()))
        self.dtype, self.is_round = np.dtype(dtype), is_round

    def size(self, low: float, high: float) -> float:
        size = self.random.uniform(low, high)
        return max(round(size), 1) if self.is_round else size

    def input(self, shape: Shape = IMAGE, reach: float = 6, *, positive: bool = False) -> Tensor:
        low = 0 if positive else -self.size(reach / 6, reach)
        return Tensor(self.dtype, shape, covering(low, self.size(reach / 6, reach), self.dtype))

    def like(self, tensor: Tensor, shape: Shape | None = None) -> Tensor:
        return Tensor(self.dtype, shape or tensor.shape, tensor.quantization)

    def weighted(self, shape: Shape, axis: int | None, channels: int) -> list[Tensor]:
        """An input, weights and a bias. Only signed types have a scale for each index of `axis`."""
        x, real = self.input(), self.random.uniform(-0.3, 0.3, shape)
        if self.is_round:
            real = real.clip(-0.2, 0.2)
        if self.dtype == np.uint8:
            # With a power of two, the product of the scales is the same in every release of TFLite.
            dtype, quantization = self.dtype, Quantization.of(2**-9, self.random.integers(100, 150))
        else:
            dtype, quantization = np.dtype(np.int8), symmetric([real], axis)
        weights = Tensor(dtype, shape, quantization, quantization.quantize(real, dtype))
        product = Quantization.of(x.quantization.scale * quantization.scale)
        bias = product.quantize(self.random.uniform(-1, 1, channels), np.int64 if self.dtype == np.int16 else np.int32)
        return [x, weights, Tensor(bias.dtype, bias.shape, product, bias)]

    def values(self, tensor: Tensor, least: int) -> np.ndarray:
        limits = np.iinfo(tensor.dtype)
        low = tensor.quantization.zero_point[0] + least if least else limits.min
        return self.random.integers(low, limits.max, tensor.shape, tensor.dtype, endpoint=True)


@dataclass(frozen=True)
class Kind:
    operator: str
    # The operands, then the result.
    tensors: Callable[[Draw], Sequence[Tensor]]
    # The types that each peer answers. Where both have a kernel, TFLite Micro does, unless a comment says why not.
    micro: Sequence[type] = ()
    litert: Sequence[type] = ()
    options: Mapping[str, object] = field(default_factory=dict)
    # If not 0, the inputs are at least so many steps above their zero points.
    least: int = 0
    variant: str = ""


def ints(*values: int) -> Tensor:
    return Tensor(np.dtype(np.int32), (len(values),), constant=np.array(values, np.int32))


def unary(draw: Draw) -> list[Tensor]:
    return [draw.input(), draw.input()]


def of_positive(draw: Draw) -> list[Tensor]:
    return [draw.input(positive=True), draw.input()]


def binary(draw: Draw) -> list[Tensor]:
    return [draw.input(), draw.input(), draw.input(reach=12)]


def quotient(draw: Draw) -> list[Tensor]:
    return [draw.input(positive=True), draw.input(positive=True), draw.input()]


def sloped(draw: Draw) -> list[Tensor]:
    dtype = np.dtype(np.uint8 if draw.dtype == np.uint8 else np.int8)
    return [draw.input(), Tensor(dtype, IMAGE, covering(-draw.size(0, 1), draw.size(1, 2), dtype)), draw.input()]


def comparison(draw: Draw) -> list[Tensor]:
    return [draw.input(), draw.input(), Tensor(np.dtype(np.bool_), IMAGE)]


def into(quantization: Callable[[np.dtype], Quantization], reach: float = 12) -> Callable[[Draw], list[Tensor]]:
    return lambda draw: [draw.input(reach=reach), Tensor(draw.dtype, IMAGE, quantization(draw.dtype))]


def converted(dtype: type) -> Callable[[Draw], list[Tensor]]:
    return lambda draw: [draw.input(), Tensor(np.dtype(dtype), IMAGE, covering(-draw.size(1, 6), 4, dtype))]


def reduced(*axes: int) -> Callable[[Draw], list[Tensor]]:
    shape = (4, 3, 5, 64)
    kept = tuple(size for axis, size in enumerate(shape) if axis not in axes)
    return lambda draw: [draw.input(shape), ints(*axes), draw.input(kept)]


def resampled(size: int, *operands: Tensor) -> Callable[[Draw], list[Tensor]]:
    return lambda draw: [x := draw.input(), *operands, draw.like(x, (1, size, size, 16))]


def weighted(shape: Shape, axis: int | None, result: Shape = IMAGE) -> Callable[[Draw], list[Tensor]]:
    return lambda draw: [*draw.weighted(shape, axis, 16), draw.input(result, 12)]


def transposed(draw: Draw) -> list[Tensor]:
    x, weights, bias = draw.weighted((16, 3, 3, 16), 0, 16)
    return [ints(*IMAGE), weights, x, bias, draw.input(reach=12)]


def product(draw: Draw) -> list[Tensor]:
    return [draw.input((2, 32, 4)), draw.input((2, 4, 32)), draw.input((2, 32, 32), 48)]


WINDOW = {"padding": "SAME", "stride_h": 1, "stride_w": 1}
POOL = {**WINDOW, "filter_height": 2, "filter_width": 3}
KINDS = [
    Kind("RELU", unary, SIGNED, [np.uint8]),
    # TFLite Micro keeps the input's scale.
    Kind("RELU6", unary, litert=ALL),
    Kind("RELU_N1_TO_1", unary, litert=EIGHT_BITS),
    Kind("ABS", unary, SIGNED),
    Kind("LEAKY_RELU", unary, SIGNED, [np.uint8], {"alpha": 0.2}),
    Kind("HARD_SWISH", unary, [np.int8], [np.uint8]),
    Kind("ELU", unary, [np.int8]),
    Kind("GELU", unary, litert=ALL),
    # In int16, the table depends on the last bit of the C library's tanh.
    Kind("GELU", unary, litert=EIGHT_BITS, options={"approximate": True}, variant="with tanh"),
    Kind("EXP", unary, litert=SIGNED),
    Kind("LOG", of_positive, litert=SIGNED, least=1),
    Kind("SQRT", of_positive, litert=SIGNED, least=1),
    # In int16, TFLite Micro is up to 53 steps from the real value.
    Kind("RSQRT", of_positive, [np.int8], [np.int16], least=1),
    Kind("LOGISTIC", into(lambda dtype: fixed(0, dtype)), SIGNED, [np.uint8]),
    Kind("TANH", into(lambda dtype: fixed(-1, dtype)), SIGNED, [np.uint8]),
    Kind("SOFTMAX", into(lambda dtype: fixed(0, dtype), 6), SIGNED, [np.uint8], {"beta": 1.0}),
    Kind("LOG_SOFTMAX", into(log_probability), [np.int8], [np.uint8]),
    Kind("L2_NORMALIZATION", into(lambda dtype: fixed(-1, dtype)), [np.int8], [np.uint8]),
    Kind("QUANTIZE", converted(np.int8), SIGNED, [np.uint8], variant="to int8"),
    Kind("QUANTIZE", converted(np.uint8), litert=EIGHT_BITS, variant="to uint8"),
    Kind("QUANTIZE", converted(np.int16), SIGNED, variant="to int16"),
    Kind("ADD", binary, SIGNED, [np.uint8], {"pot_scale_int16": False}),
    Kind("SUB", binary, SIGNED, [np.uint8], {"pot_scale_int16": False}),
    Kind("MUL", binary, SIGNED, [np.uint8], {"fused_activation_function": "RELU6"}),
    # A small dividend makes both peers shift by more than 31 bits, which gives anything.
    Kind("DIV", quotient, [np.int8], [np.uint8], least=32),
    Kind("SQUARED_DIFFERENCE", binary, SIGNED),
    Kind("PRELU", sloped, SIGNED, [np.uint8]),
    Kind("LESS", comparison, [np.int8], [np.uint8]),
    Kind("MEAN", reduced(1, 2), SIGNED, [np.uint8], variant="of planes"),
    Kind("MEAN", reduced(1), SIGNED, [np.uint8], variant="of columns"),
    Kind("SUM", reduced(1), SIGNED, [np.uint8]),
    Kind("AVERAGE_POOL_2D", resampled(12), SIGNED, [np.uint8], POOL),
    Kind("RESIZE_BILINEAR", resampled(17, ints(17, 17)), [np.int8], [np.uint8, np.int16], {"half_pixel_centers": True}),
    Kind("CONV_2D", weighted((16, 3, 3, 16), 0), SIGNED, [np.uint8], WINDOW),
    Kind("CONV_2D", weighted((16, 3, 3, 16), None), SIGNED, (), WINDOW, variant="per tensor"),
    Kind("DEPTHWISE_CONV_2D", weighted((1, 3, 3, 16), 3), SIGNED, [np.uint8], {**WINDOW, "depth_multiplier": 1}),
    Kind("TRANSPOSE_CONV", transposed, SIGNED, [np.uint8], WINDOW),
    Kind("FULLY_CONNECTED", weighted((16, 16), 0, (144, 16)), SIGNED),
    Kind("FULLY_CONNECTED", weighted((16, 16), None, (144, 16)), ALL, variant="per tensor"),
    Kind("BATCH_MATMUL", product, SIGNED),
]


def build_case(kind: Kind, peer: type[Peer], dtype: type, index: int) -> Case:
    name = " ".join(filter(None, [np.dtype(dtype).name, kind.operator, kind.variant, f"#{index}"]))
    draw = Draw(name, dtype, is_round=index % 2 == 0)
    *operands, output = kind.tensors(draw)
    inputs = {f"input{place}": each for place, each in enumerate(operands) if each.constant is None}
    operator = Operator(kind.operator, operands, [output], kind.options)
    model = write_model(Subgraph([operator], inputs, {"output": output}))
    run = {key: draw.values(tensor, kind.least) for key, tensor in inputs.items()}
    loaded = peer(model)
    quantized = ["output"] if output.quantization else []
    return Case(name, kind.operator, model, [Step(run, loaded.run(run))], quantized, loaded.name, exact=True)


def plan(draws: int) -> Iterator[tuple[Kind, type[Peer], type, int]]:
    for kind in KINDS:
        for peer, dtypes in ((SignedMicro, kind.micro), (LiteRt, kind.litert)):
            yield from ((kind, peer, dtype, index) for dtype in dtypes for index in range(draws))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_file", type=Path)
    parser.add_argument("--draws", type=int, default=12, help="how many scales to try for each operator and type")
    arguments = parser.parse_args()
    cases = [build_case(*each) for each in plan(arguments.draws)]
    arguments.out_file.write_bytes(encode_cases(cases))
    print(f"Wrote {len(cases)} cases to {arguments.out_file}")


if __name__ == "__main__":
    main()
