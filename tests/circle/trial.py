"""What PyTorch's Python hands to the one that has onert."""

from dataclasses import dataclass, field

import numpy as np


@dataclass
class Trial:
    """A Circle file with PyTorch's answers. Tensors are in the order of its subgraph."""

    name: str
    model: bytes
    runs: list[tuple[list[np.ndarray], list[np.ndarray]]] = field(default_factory=list)
    # Whether onert runs it too.
    onert: bool = False
    # Whether `npm test` has it.
    committed: bool = True
