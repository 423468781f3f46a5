"""
Validates and runs TOSA files with Arm's tools, for arm.js: a line of JSON in, and a line out.

The reference model also takes the draft of TOSA 1.1, so it is `tosa-opt` that holds a file to 1.0 and to its profiles.
"""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from tosa_tools import tosa_reference_model, tosa_serializer

Json = dict[str, Any]

TOSA_OPT = Path(tosa_serializer.__file__).parents[1] / "bin" / "tosa-opt"
TYPES = {
    "BOOL": np.bool_,
    "INT8": np.int8,
    "INT16": np.int16,
    "INT32": np.int32,
    "FP16": np.float16,
    "BF16": np.uint16,
    "FP32": np.float32,
}


def validate(path: str, target: str) -> None:
    passes = [
        f"--tosa-deserialize=tosa-flatbuffer-filename={path}",
        f"--tosa-attach-target=specification_version=1.0 level=8k {target}",
        "--tosa-validate=strict-op-spec-alignment validate-function-signature",
    ]
    done = subprocess.run([TOSA_OPT, os.devnull, *passes, "--emit-bytecode", "-o", os.devnull], capture_output=True)
    if done.returncode != 0:
        raise ValueError(done.stderr.decode()[:500])


def array_of(tensor: Json, port: tosa_serializer.TosaSerializerTensor) -> np.ndarray:
    """An unsigned input keeps its bits, and an int64 its value."""
    if tensor["shape"] != port.shape:
        raise ValueError(f"{port.name} is {port.shape}, not {tensor['shape']}")
    data, dtype = base64.b64decode(tensor["data"]), TYPES[port.dtype.name]
    is_wide = tensor["dtype"] == "int64"
    return np.frombuffer(data, np.int64 if is_wide else dtype).astype(dtype).reshape(port.shape)


def run(path: str, inputs: Json) -> list[Json]:
    file = Path(path).read_bytes()
    graph = tosa_serializer.TosaSerializer()
    if not graph.deserializeFlatbuffer(file):
        raise ValueError("it is not a TOSA file")
    (block,) = graph.regions[0].basicBlocks
    arrays = [array_of(inputs[name], block.getTensorByName(name)) for name in block.inputs]
    results, status = tosa_reference_model.run(file, arrays, tosa_level="EIGHTK")
    if status != tosa_reference_model.GraphStatus.TOSA_VALID:
        raise ValueError(status.name)
    ports = map(block.getTensorByName, block.outputs)
    return [
        {"name": port.name, "shape": port.shape, "data": base64.b64encode(result.tobytes()).decode()}
        for port, result in zip(ports, results, strict=True)
    ]


def main() -> None:
    # Arm's libraries print too.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    for line in sys.stdin:
        request = json.loads(line)
        try:
            validate(request["path"], request["target"])
            reply = {"outputs": run(request["path"], request["inputs"])}
        except ValueError as error:
            reply = {"error": str(error)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
