"""Writes each of the standard's node cases to a JSON file in a folder, and lists them in its index.json."""

import base64
import json
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case.test_case import TestCase
from onnx.backend.test.loader import load_model_tests

from case_file import encode_tensors

PLAIN_TYPES = {"bool", "float16", "float32", "float64"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
# The other types that Tensorlane's API can carry.
OTHER_TYPES = {"bfloat16", "complex64", "complex128", "int4", "uint4", "object"}

# These expect 1.9e-7 where the answer is 0, which is the noise of NumPy's float32 transform and is over their `atol`.
INEXACT = {"test_dft_inverse", "test_dft_inverse_opset19"}


def inverse_transform(inputs: list[np.ndarray]) -> list[np.ndarray]:
    """The answer to a case of INEXACT, computed in float64."""
    pairs = inputs[0].astype(np.float64)
    result = np.fft.ifft(pairs[..., 0] + 1j * pairs[..., 1], axis=1)
    return [np.stack([result.real, result.imag], -1).astype(np.float32)]


def type_name(port: onnx.ValueInfoProto) -> str:
    if not port.type.HasField("tensor_type"):
        return port.type.WhichOneof("value")
    return onnx.helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type).name


def by_name(ports: list[onnx.ValueInfoProto], values: list[object]) -> dict[str, object]:
    arrays = [onnx.numpy_helper.to_array(v) if isinstance(v, onnx.TensorProto) else np.asarray(v) for v in values]
    return encode_tensors({port.name: array for port, array in zip(ports, arrays, strict=True)})


def is_random(case: TestCase) -> bool:
    operators = [node.op_type for node in case.model.graph.node]
    if any(name.startswith("Random") or name in ("Bernoulli", "Multinomial") for name in operators):
        return True
    return "training_dropout" in case.name and "zero_ratio" not in case.name


def write(case: TestCase, folder: Path) -> dict[str, object]:
    graph = case.model.graph
    types = {type_name(port) for port in [*graph.input, *graph.output]}
    is_inexact = case.name in INEXACT
    data_sets = [(inputs, inverse_transform(inputs) if is_inexact else outputs) for inputs, outputs in case.data_sets]
    # A case without steps has values that the API cannot carry, so its model must be refused.
    steps = [
        {"inputs": by_name(graph.input, inputs), "outputs": by_name(graph.output, outputs)}
        for inputs, outputs in (data_sets if types <= PLAIN_TYPES | OTHER_TYPES else [])
    ]
    model = base64.b64encode(case.model.SerializeToString()).decode()
    whole = {"model": model, "rtol": case.rtol, "atol": case.atol, "steps": steps}
    (folder / f"{case.name}.json").write_text(json.dumps(whole))
    (folder / f"{case.name}.onnx").write_bytes(case.model.SerializeToString())
    return {"name": case.name, "isPlain": types <= PLAIN_TYPES, "isRandom": is_random(case), "isInexact": is_inexact}


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.mkdir(parents=True, exist_ok=True)
    with np.errstate(all="ignore"):
        cases = sorted(load_model_tests(kind="node"), key=lambda case: case.name)
    (target / "index.json").write_text(json.dumps([write(case, target) for case in cases]))
