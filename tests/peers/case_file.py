"""The case file: a gzipped JSON array, with bytes in base64. tests/support/cases.js reads it."""

import base64
import gzip
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from ml_dtypes import int4, uint4

Arrays = Mapping[str, np.ndarray]


@dataclass
class Step:
    """One run, which must give either `outputs` or an error of the code `error`."""

    inputs: Arrays
    outputs: Arrays | None = None
    error: str | None = None
    signature: str | None = None
    # What the reference backend must give instead of `outputs`.
    exact: Arrays | None = None


@dataclass
class Reset:
    """A step that returns the model to the state in which it was loaded."""


@dataclass
class Case:
    """The steps run in order on one loaded model, so state carries over."""

    name: str
    operator: str
    model: bytes
    steps: Sequence[Step | Reset]
    quantized_outputs: Sequence[str]
    # Where the expected values come from.
    source: str
    # For whole models: the `share` of the largest float, or the number of quantized `steps`, that may be wrong.
    tolerance: Mapping[str, float] | None = None
    # Whether the reference backend's quantized outputs must be right to the bit.
    exact: bool = False
    # The code of the error with which the load or the first run must fail.
    error: str | None = None


def encode_cases(cases: Sequence[Case]) -> bytes:
    text = json.dumps([_case(case) for case in cases], separators=(",", ":"))
    packed = gzip.compress(text.encode(), mtime=0)
    # Byte 9 names the operating system, which some Python versions fill in: 255 is "unknown".
    return packed[:9] + b"\xff" + packed[10:]


def _case(case: Case) -> dict[str, object]:
    return {
        "name": case.name,
        "operator": case.operator,
        "source": case.source,
        "quantizedOutputs": case.quantized_outputs,
        **({"tolerance": case.tolerance} if case.tolerance else {}),
        **({"exact": True} if case.exact else {}),
        **({"error": case.error} if case.error else {}),
        "model": base64.b64encode(case.model).decode(),
        "steps": [_step(step) for step in case.steps],
    }


def _step(step: Step | Reset) -> dict[str, object]:
    if isinstance(step, Reset):
        return {"reset": True}
    expected = {"error": step.error} if step.error else {"outputs": encode_tensors(step.outputs)}
    if step.exact:
        expected["exact"] = encode_tensors(step.exact)
    signature = {"signature": step.signature} if step.signature else {}
    return {"inputs": encode_tensors(step.inputs), **expected, **signature}


def encode_tensors(arrays: Arrays) -> dict[str, object]:
    return {name: _tensor(array) for name, array in arrays.items()}


def _tensor(array: np.ndarray) -> dict[str, object]:
    if array.dtype.kind in "OSU":
        strings = [each.decode() if isinstance(each, bytes) else str(each) for each in array.flat]
        return {"dtype": "string", "shape": array.shape, "data": strings}
    data = (array.astype(np.int8) if array.dtype in (int4, uint4) else array).tobytes()
    return {"dtype": array.dtype.name, "shape": array.shape, "data": base64.b64encode(data).decode()}
