"""What tico does not write: Circle's other operators, weights and layouts."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import torch
from circle_schema import circle
from torch import Tensor, nn
from torch.nn import functional

from trial import Trial
from writer import Type, Writer, table

RELU = circle.ActivationFunctionType.ActivationFunctionType.RELU
VALID = circle.Padding.Padding.VALID


def trial(name: str, writer: Writer, x: Tensor, y: Tensor, onert: bool = False) -> Trial:
    return Trial(name, writer.finish(), [([x.numpy()], [y.numpy()])], onert)


def start(x: Tensor, *constants: Tensor, channels_first: bool = False) -> tuple[Writer, list[int]]:
    writer = Writer(channels_first)
    return writer, [writer.input(x.numpy()), *(writer.constant(each.numpy()) for each in constants)]


def norms() -> Iterator[Trial]:
    # The inputs are small, so that epsilon matters. One of 0 stands for the default.
    for epsilon, channels in [(1e-3, 5), (0, 5), (1e-3, 1)]:
        x, scale, shift = torch.randn(2, 3, 4, 5) / 100, torch.randn(channels), torch.randn(channels)
        label = f"epsilon {epsilon}, {channels} scales"
        w, inputs = start(x, scale)
        w.apply("RMS_NORM", inputs, x.shape, "RmsNormOptions", epsilon=epsilon)
        yield trial(f"RMS_NORM, {label}", w, x, functional.rms_norm(x, [5], eps=epsilon or 1e-6) * scale, True)

        w, inputs = start(x, scale, shift)
        w.apply("INSTANCE_NORM", inputs, x.shape, "InstanceNormOptions", epsilon=epsilon, fusedActivationFunction=RELU)
        y = functional.instance_norm(x.movedim(3, 1), eps=epsilon or 1e-5).movedim(1, 3)
        yield trial(f"INSTANCE_NORM, {label}", w, x, (y * scale + shift).relu())

    x, scale, shift = torch.randn(2, 3, 7), torch.randn(3), torch.randn(3)
    w, inputs = start(x, scale, shift)
    w.apply("INSTANCE_NORM", inputs, x.shape, "InstanceNormOptions", epsilon=0.1)
    w.model.operatorCodes[0].builtinCode = 0
    y = functional.instance_norm(x, weight=scale, bias=shift, eps=0.1)
    yield trial("INSTANCE_NORM of a sequence, with the one-byte code of old files", w, x, y)


def ropes() -> Iterator[Trial]:
    """Each pair is a complex number, which is turned. onert has only GPT_NEOX, and reads one row of the tables."""
    for mode, positions in product(["GPT_NEOX", "GPT_J"], [1, 5]):
        x, angles = torch.randn(2, 3, positions, 8), torch.randn(1, 1, positions, 4) * 3
        first, second = (slice(4), slice(4, 8)) if mode == "GPT_NEOX" else (slice(0, 8, 2), slice(1, 8, 2))
        turned = torch.complex(x[..., first], x[..., second]) * torch.exp(1j * angles)
        y, wide = torch.empty_like(x), torch.empty(1, 1, positions, 8)
        y[..., first], y[..., second] = turned.real, turned.imag
        wide[..., first] = wide[..., second] = angles
        w, inputs = start(x, wide.sin(), wide.cos())
        w.apply("ROPE", inputs, x.shape, "RoPEOptions", mode=getattr(circle.RoPEMode.RoPEMode, mode))
        yield trial(f"ROPE, {mode}, {positions} positions", w, x, y, mode == "GPT_NEOX" and positions == 1)


def gru(name: str, x: Tensor, batch_first: bool, bias: bool = True, swapped: bool = False, **options: bool) -> Trial:
    layer = nn.GRU(x.shape[2], 4, bias=bias, batch_first=batch_first)
    state = torch.randn(1, x.shape[0 if batch_first else 1], 4)
    sequence, last = layer(x, state)
    y = sequence if options.get("returnSequences") else last.transpose(0, 1) if batch_first else last
    w, inputs = start(x)
    for side in ["hh", "ih"] if swapped else ["ih", "hh"]:
        for kind in ["weight", "bias"]:
            values = getattr(layer, f"{kind}_{side}_l0", None)
            # PyTorch has the reset gate before the update gate.
            inputs.append(-1 if values is None else w.constant(values.numpy()[np.r_[4:8, :4, 8:12]]))
    w.apply("GRU", [*inputs, w.constant(state[0].numpy())], y.shape, "GRUOptions", **options)
    return trial(f"GRU, {name}", w, x, y)


def grus() -> Iterator[Trial]:
    yield gru("as ONE fuses it", torch.randn(5, 1, 3), False)
    yield gru("with as many inputs as units", torch.randn(5, 1, 4), False)
    yield gru("with the recurrent weights first", torch.randn(5, 1, 3), False, swapped=True)
    yield gru("without biases", torch.randn(5, 1, 3), False, bias=False)
    for first, sequences in product([False, True], repeat=2):
        name = f"{'batch' if first else 'time'} first, {'every' if sequences else 'last'} state"
        yield gru(name, torch.randn(3, 3, 2), first, timeMajor=not first, returnSequences=sequences)


def ggml(w: Writer, kind: str, rows: int, depth: int) -> tuple[int, Tensor]:
    """Random blocks, and what they mean."""
    limit = 8 if kind == "GGML_Q4_0" else 127
    values = torch.randint(-limit, limit, (rows * depth // 32, 32))
    scales = (torch.randn(len(values), 1) / limit).half()
    stored = (values[:, :16] + 8 | values[:, 16:] + 8 << 4) if limit == 8 else values
    blocks = torch.cat([scales.view(torch.uint8), stored.to(torch.uint8)], 1)
    index = w.stored(blocks.numpy().tobytes(), (rows, depth), type=getattr(Type, kind))
    return index, (values * scales.float()).reshape(rows, depth)


def unroundable(rows: int, depth: int, least: int) -> Tensor:
    """Values that rounding to int8 leaves alone, by the row or by the block."""
    x = torch.randint(-127, 128, (rows, depth))
    x[:, ::32], x[:, 1::32] = 127, least
    return x / 64


def weights() -> Iterator[Trial]:
    for kind in ["GGML_Q4_0", "GGML_Q8_0"]:
        # onert rounds the input of such a layer to Q8_0.
        for onert, x in [(True, unroundable(3, 64, -127)), (False, torch.randn(2, 64))]:
            w, inputs = start(x)
            index, values = ggml(w, kind, 6, 64)
            w.apply("FULLY_CONNECTED", [*inputs, index, -1], (len(x), 6), "FullyConnectedOptions")
            yield trial(f"FULLY_CONNECTED, {kind}, {len(x)} rows", w, x, x @ values.T, onert)

        # onert looks up only one row of ids, in Q4_0, along the first axis.
        for axis, rows in [(0, 1), (0, 2), (1, 2)]:
            ids = torch.tensor([4, 0, 4, 2, 6, 1], dtype=torch.int32).reshape(rows, -1)
            w, inputs = start(ids)
            index, values = ggml(w, kind, 7, 64)
            y = values[:, ids] if axis else values[ids]
            w.apply("GATHER", [index, *inputs], y.shape, "GatherOptions", axis=axis)
            yield trial(f"GATHER, {kind}, axis {axis}, {rows} rows", w, ids, y, rows == 1 and kind == "GGML_Q4_0")

    x, values = torch.randn(2, 8), torch.randint(-127, 128, (3, 8), dtype=torch.int8)
    w, inputs = start(x, values, torch.zeros(3))
    w.graph.tensors[inputs[1]].quantization = table("QuantizationParameters", scale=[0.25], zeroPoint=[0])
    w.apply("FULLY_CONNECTED", inputs, (2, 3), "FullyConnectedOptions")
    step = x.abs().amax(1, True) / 127
    yield trial(
        "FULLY_CONNECTED, int8, which rounds its input", w, x, (x / step).round() * step @ values.T.float() / 4, True
    )

    x, values, scales = unroundable(2, 64, -128), torch.randint(-8, 8, (3, 64)), torch.rand(3, 2).half()
    w, inputs = start(x)
    blocks = table("BlockwiseQuantization", scales=w.constant(scales.numpy()), zeroPoints=-1, blockSize=32)
    tag = circle.QuantizationDetails.QuantizationDetails.BlockwiseQuantization
    packed = (values[:, ::2] & 15 | values[:, 1::2] << 4).to(torch.uint8).numpy().tobytes()
    quantization = table("QuantizationParameters", detailsType=tag, details=blocks)
    index = w.stored(packed, values.shape, type=Type.INT4, quantization=quantization)
    w.apply("FULLY_CONNECTED", [*inputs, index, -1], (2, 3), "FullyConnectedOptions")
    yield trial("FULLY_CONNECTED, blockwise", w, x, x @ (values * scales.float().repeat_interleave(32, 1)).T)


def layouts() -> Iterator[Trial]:
    x, bias, scale = torch.randn(2, 3, 9, 7), torch.randn(4), torch.randn(4)
    dense, depthwise, spreading = torch.randn(4, 3, 2, 2), torch.randn(4, 1, 3, 3), torch.randn(4, 8, 2, 2)
    window = {"padding": VALID, "strideW": 1, "strideH": 1}

    w, inputs = start(x, dense.movedim(1, 3), bias, channels_first=True)
    y = functional.conv2d(x, dense, bias)
    last = w.apply("CONV_2D", inputs, y.shape, "Conv2DOptions", **window)
    y = functional.instance_norm(y, weight=scale, bias=bias)
    last = w.apply("INSTANCE_NORM", [last, w.constant(scale.numpy()), inputs[2]], y.shape, "InstanceNormOptions")
    y = functional.conv2d(y, depthwise, bias, groups=4)
    operands = [last, w.constant(depthwise.permute(1, 2, 3, 0).numpy()), inputs[2]]
    last = w.apply("DEPTHWISE_CONV_2D", operands, y.shape, "DepthwiseConv2DOptions", depthMultiplier=1, **window)
    y = functional.max_pool2d(y, (3, 2), 1)
    last = w.apply("MAX_POOL_2D", [last], y.shape, "Pool2DOptions", filterHeight=3, filterWidth=2, **window)
    y = functional.conv_transpose2d(y, spreading)
    operands = [w.integers(*y.shape), w.constant(spreading.permute(1, 2, 3, 0).numpy()), last]
    last = w.apply("TRANSPOSE_CONV", operands, y.shape, "TransposeConvOptions", **window)
    y = functional.interpolate(y, (4, 6), mode="bilinear", align_corners=True)
    last = w.apply("RESIZE_BILINEAR", [last, w.integers(4, 6)], y.shape, "ResizeBilinearOptions", alignCorners=True)
    y = y.mean(2)
    w.apply("MEAN", [last, w.integers(2)], y.shape, "ReducerOptions")
    yield trial("CHANNELS_FIRST operators", w, x, y)

    w, inputs = start(x, dense.movedim(1, 3), bias, channels_first=True)
    y = functional.conv2d(x, dense, bias).movedim(1, 3)
    image = w.apply("TRANSPOSE", [inputs[0], w.integers(0, 2, 3, 1)], x.movedim(1, 3).shape, "TransposeOptions")
    w.apply("CONV_2D", [image, *inputs[1:]], y.shape, "Conv2DOptions", **window)
    yield trial("CHANNELS_FIRST input, transposed for ordinary operators", w, x, y, True)


def built() -> Iterator[Trial]:
    for family in [norms, ropes, grus, weights, layouts]:
        torch.manual_seed(0)
        yield from family()
