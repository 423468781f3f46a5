"""Exports each network with both of torch.onnx's exporters: `from_torch.py FOLDER [NAME...]`."""

import sys
from pathlib import Path

import onnx
import torch

from stripping import save_stripped
from torch_networks import NETWORKS, Network


def export(network: Network, path: Path, *, dynamo: bool) -> None:
    torch.manual_seed(0)
    module = network.make().eval()
    for name, values in module.named_buffers():
        if "running" in name:
            values.uniform_(0.5, 1.5) if name.endswith("var") else values.normal_(0, 0.2)
    # By default a convolution shrinks its input, so the last biases would drown any error before them.
    for layer in module.modules():
        if isinstance(layer, torch.nn.Conv2d | torch.nn.Conv3d):
            torch.nn.init.kaiming_uniform_(layer.weight)
    examples = {"batch": 2, "length": 14, "height": 20, "width": 28}
    shape = [examples.get(size, size) for size in network.shape]
    x = torch.randint(16, shape) if network.takes_tokens else torch.randn(shape)
    free = {axis: size for axis, size in enumerate(network.shape) if isinstance(size, str)}
    if dynamo:
        sizes = {"dynamic_shapes": [dict.fromkeys(free, torch.export.Dim.AUTO)], "external_data": False}
    else:
        sizes = {"dynamic_axes": {"x": free}}
    torch.onnx.export(
        module, (x,), path, input_names=["x"], opset_version=network.opsets[dynamo], dynamo=dynamo, **sizes
    )
    save_stripped(onnx.load(path), path)


if __name__ == "__main__":
    for wanted in sys.argv[2:] or NETWORKS:
        export(NETWORKS[wanted], Path(sys.argv[1], f"traced_{wanted}.onnx"), dynamo=False)
        export(NETWORKS[wanted], Path(sys.argv[1], f"dynamo_{wanted}.onnx"), dynamo=True)
