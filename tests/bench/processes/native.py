"""Native LiteRT, with the same protocol as node.js. Its first line also counts the model's multiply-adds."""

import json
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

# As in page/timing.js, short calls are timed in batches.
LEAST_SAMPLE_MS = 0.5


def runner(interpreter: Interpreter, signature: str | None, inputs: dict[str, np.ndarray]) -> Callable[[], object]:
    if signature is not None:
        call = interpreter.get_signature_runner(signature)
        return lambda: call(**inputs)
    places = {each["name"]: each["index"] for each in interpreter.get_input_details()}
    for name, value in inputs.items():
        interpreter.resize_tensor_input(places[name], value.shape)
    interpreter.allocate_tensors()
    outputs = [each["index"] for each in interpreter.get_output_details()]

    def run() -> object:
        for name, value in inputs.items():
            interpreter.set_tensor(places[name], value)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in outputs]

    return run


def count_products(interpreter: Interpreter) -> int:
    """Of the convolutions and matrix products in the first subgraph."""
    shapes = {each["index"]: each["shape"].tolist() for each in interpreter.get_tensor_details()}
    total = 0
    for op in interpreter._get_ops_details():
        x, weights = (shapes.get(index) for index in [*op["inputs"], None, None][:2])
        results = math.prod(shapes.get(op["outputs"][0], [])) if len(op["outputs"]) else 0
        match op["op_name"]:
            case "CONV_2D" | "FULLY_CONNECTED":
                total += results * math.prod(weights[1:])
            case "DEPTHWISE_CONV_2D":
                total += results * math.prod(weights[:-1])
            case "TRANSPOSE_CONV":
                total += math.prod(shapes[op["inputs"][2]]) * math.prod(weights[:-1])
            case "BATCH_MATMUL":
                total += math.prod(x) * shapes[op["outputs"][0]][-1]
    return total


def time_calls(run: Callable[[], object], milliseconds: float) -> list[float]:
    times: list[float] = []
    batch, end = 1, time.perf_counter() + milliseconds / 1000
    while not times or time.perf_counter() < end:
        began = time.perf_counter()
        for _ in range(batch):
            run()
        elapsed = 1000 * (time.perf_counter() - began)
        if elapsed >= LEAST_SAMPLE_MS:
            times.append(elapsed / batch)
        else:
            times.clear()
            batch *= 2
    return times


def main() -> None:
    request = json.loads(sys.argv[1])
    model, case = request["model"], request["model"]["cases"][0]
    try:
        inputs = {name: np.load(Path(model["folder"], path)) for name, path in case["steps"][0]["inputs"].items()}
        plain = Interpreter(
            model["path"], experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        )
        run = runner(Interpreter(model["path"], num_threads=request["threads"]), case["signature"], inputs)
        run()
    except (RuntimeError, ValueError) as error:
        print(json.dumps({"failure": f"refuses it: {error}"}), flush=True)
        return
    print(json.dumps({"products": count_products(plain)}), flush=True)
    for line in sys.stdin:
        print(json.dumps(time_calls(run, float(line))), flush=True)


if __name__ == "__main__":
    main()
