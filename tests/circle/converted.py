"""Has tico convert PyTorch's modules."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tico
from circle_schema import circle
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from trial import Trial

DTYPES = {code: name.lower() for name, code in vars(circle.TensorType.TensorType).items() if name.isupper()}


class Formula(nn.Module):
    """A function of layers, and then of the inputs."""

    def __init__(self, function: Callable[..., Any], *layers: nn.Module) -> None:
        super().__init__()
        self.function = function
        self.layers = nn.ModuleList(layers)

    def forward(self, *inputs: Tensor) -> Any:  # noqa: ANN401
        return self.function(*self.layers, *inputs)


def as_stored(value: Tensor, tensor: circle.Tensor.Tensor) -> np.ndarray:
    """tico makes integers of the inputs and outputs that PyTorch only rounds."""
    quantization = tensor.Quantization()
    if quantization is None or quantization.ScaleLength() == 0:
        return value.numpy()
    dtype = np.dtype(DTYPES[tensor.Type()])
    steps = np.round(value.numpy() / quantization.Scale(0)) + quantization.ZeroPoint(0)
    return steps.clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def convert(name: str, module: nn.Module, *runs: Sequence[Tensor], committed: bool = False, **options: Any) -> Trial:  # noqa: ANN401
    """The module is traced with the first run's inputs."""
    for values in module.eval().state_dict().values():
        # Norms start as the identity, which would hide a lost scale or shift.
        if values.is_floating_point() and values.ndim == 1 and len(values.unique()) == 1:
            values.uniform_(0.5, 1.5)
    model = bytes(tico.convert(module, tuple(runs[0]), strict=False, **options).circle_binary)
    graph = circle.Model.Model.GetRootAs(model).Subgraphs(0)

    def stored(values: Sequence[Tensor], indices: np.ndarray) -> list[np.ndarray]:
        return [as_stored(value, graph.Tensors(int(index))) for value, index in zip(values, indices, strict=True)]

    answers = [
        (stored(inputs, graph.InputsAsNumpy()), stored(tree_leaves(module(*inputs)), graph.OutputsAsNumpy()))
        for inputs in runs
    ]
    return Trial(f"tico: {name}", model, answers, committed=committed)
