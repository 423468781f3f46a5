"""The bits that the reference backend must give: LiteRT's, except where its releases disagree. See docs/integers.md."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ml_dtypes import int4

from audit import AuditError
from case_file import Step
from litert import Arrays
from model_writer import Operator, Subgraph, Tensor, pack, write_model
from programs.peers import LiteRt, Micro

# The types of the first input for which TFLite Micro decides.
DISPUTED = {"FULLY_CONNECTED": (np.int8, np.uint8, np.int16), "SOFTMAX": (np.int16,)}


class SignedMicro(Micro):
    """TFLite Micro has no uint8 arithmetic, so it is given the same real values as int8."""

    def __init__(self, model: bytes) -> None:
        tables = schema.ModelT.InitFromPackedBuf(model)
        unsigned = [each for each in tables.subgraphs[0].tensors if each.type == schema.TensorType.UINT8]
        for tensor in unsigned:
            tensor.type, tensor.quantization.zeroPoint = schema.TensorType.INT8, tensor.quantization.zeroPoint - 128
            if tensor.buffer:
                tables.buffers[tensor.buffer].data = tables.buffers[tensor.buffer].data ^ 128
        self._is_unsigned = bool(unsigned)
        super().__init__(pack(tables) if unsigned else model)

    def run(self, inputs: Arrays, signature: str | None = None) -> Arrays:
        if not self._is_unsigned:
            return super().run(inputs)
        signed = {name: (each ^ 128).view(np.int8) if each.dtype == np.uint8 else each for name, each in inputs.items()}
        return {name: each.view(np.uint8) ^ 128 for name, each in super().run(signed).items()}


def set_exact(steps: Sequence[Step], answers: Sequence[Arrays], subgraph: Subgraph) -> None:
    """`answers` are those of LiteRT's integer kernels, which a step's `outputs` may have overruled."""
    for step, answer in zip(steps, answers, strict=True):
        exact = _run_singly(subgraph, step.inputs) if any(map(_is_disputed, subgraph.operators)) else answer
        if any(not np.array_equal(array, step.outputs[name]) for name, array in exact.items()):
            step.exact = exact


def _is_disputed(operator: Operator) -> bool:
    if operator.name not in DISPUTED:
        return False
    first, output = operator.inputs[0], operator.outputs[0]
    # TFLite Micro has no kernel that changes the type, or that takes int16 weights.
    in_micro = first.dtype == output.dtype and all(each.dtype != np.int16 for each in operator.inputs[1:2])
    return in_micro and first.dtype in DISPUTED[operator.name] and 0 not in first.shape


def _run_singly(subgraph: Subgraph, inputs: Arrays) -> Arrays:
    """One operator at a time, since TFLite Micro lacks some of those in a chain."""
    values = {tensor: inputs[name] for name, tensor in subgraph.inputs.items()}
    for operator in subgraph.operators:
        (output,) = operator.outputs
        operands = [_known(each, values) if each else None for each in operator.inputs]
        live = {f"input{index}": each for index, each in enumerate(operands) if each and each.constant is None}
        run = {name: values[operator.inputs[operands.index(each)]] for name, each in live.items()}
        values[output] = LiteRt(_alone(operator, operands, live, output)).run(run)["output"]
        if _is_disputed(operator):
            answer = SignedMicro(_alone(operator, operands, live, _known(output, values))).run(run)["output"]
            if np.abs(answer.astype(np.int64) - values[output]).max() > 1:
                raise AuditError("TFLite Micro is more than a step from LiteRT")
            values[output] = answer
    return {name: values[tensor] for name, tensor in subgraph.outputs.items()}


def _known(tensor: Tensor, values: dict[Tensor, np.ndarray]) -> Tensor:
    """TFLite Micro takes dense tensors of fixed shapes only, and few kinds of int4 weights."""
    if tensor.dtype == int4 and tensor.constant is not None:
        tensor = replace(tensor, dtype=np.dtype(np.int8), constant=tensor.constant.astype(np.int8))
    shape = values[tensor].shape if tensor in values else tensor.shape
    return replace(tensor, shape=shape, shape_signature=None, sparsity=None)


def _alone(operator: Operator, operands: Sequence[Tensor | None], live: dict[str, Tensor], output: Tensor) -> bytes:
    return write_model(Subgraph([replace(operator, inputs=operands, outputs=[output])], live, {"output": output}))
