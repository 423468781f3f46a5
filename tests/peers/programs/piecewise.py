"""Runs a model that LiteRT cannot: NumPy computes the operators that it lacks, and LiteRT the stretches between."""

from copy import copy
from itertools import groupby

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from litert import Arrays
from programs.mediapipe_formulas import FORMULAS
from programs.peers import LiteRt
from programs.writer import pack
from quantization import Quantization

# Tensors by their indices.
Values = dict[int, np.ndarray]


class Piecewise:
    """Tensors go by their names in the model's first signature, if it has one."""

    name = "NumPy and LiteRT's reference kernels"

    def __init__(self, model: bytes) -> None:
        self._model = schema.ModelT.InitFromPackedBuf(model)
        self._graph = graph = self._model.subgraphs[0]
        self.inputs, self._outputs = (
            {graph.tensors[index].name.decode(): index for index in indices}
            for indices in (graph.inputs, graph.outputs)
        )
        self.signature = None
        for signature in (self._model.signatureDefs or [])[:1]:
            self.signature = signature.signatureKey.decode()
            self.inputs, self._outputs = (
                {each.name.decode(): each.tensorIndex for each in maps}
                for maps in (signature.inputs, signature.outputs)
            )
        # A piece has no signature, and any tensor may be one of its inputs or outputs.
        self._model.signatureDefs = None
        for index, tensor in enumerate(graph.tensors):
            tensor.name = str(index)

    def run(self, inputs: Arrays, signature: str | None = None) -> Arrays:
        values = {index: inputs[name] for name, index in self.inputs.items()}
        for lacking, operators in groupby(self._graph.operators, self._is_lacking):
            if lacking:
                for operator in operators:
                    values |= dict(zip(operator.outputs, self._compute(operator, values), strict=True))
            else:
                values |= self._run_piece(list(operators), values)
        return {name: values[index] for name, index in self._outputs.items()}

    def _is_lacking(self, operator: schema.OperatorT) -> bool:
        if isinstance(operator.builtinOptions, schema.BatchMatMulOptionsT):
            types = [self._graph.tensors[index].type for index in operator.inputs]
            return types == [schema.TensorType.INT16, schema.TensorType.INT8]
        return bool(self._model.operatorCodes[operator.opcodeIndex].customCode)

    def _compute(self, operator: schema.OperatorT, values: Values) -> list[np.ndarray]:
        if isinstance(operator.builtinOptions, schema.BatchMatMulOptionsT):
            return [self._multiply_16x8(operator, values)]
        formula = FORMULAS[self._model.operatorCodes[operator.opcodeIndex].customCode.decode()]
        options = b"" if operator.customOptions is None else bytes(operator.customOptions)
        results = formula(options, *(values[index].astype(np.float64) for index in operator.inputs))
        return [each.astype(np.float32) for each in results]

    def _multiply_16x8(self, operator: schema.OperatorT, values: Values) -> np.ndarray:
        """The second operand is a constant."""
        left, right, result = (self._graph.tensors[index] for index in [*operator.inputs, *operator.outputs])
        weights = self._model.buffers[right.buffer].data.view(np.int8).reshape(right.shape)
        a, b = _quantization(left).dequantize(values[operator.inputs[0]]), _quantization(right).dequantize(weights)
        options = operator.builtinOptions
        return _quantization(result).quantize((a.mT if options.adjX else a) @ (b.mT if options.adjY else b), np.int16)

    def _run_piece(self, operators: list[schema.OperatorT], values: Values) -> Values:
        graph, model = copy(self._graph), copy(self._model)
        graph.operators, model.subgraphs = operators, [graph]
        graph.inputs = sorted({index for each in operators for index in each.inputs} & values.keys())
        graph.outputs = [index for each in operators for index in each.outputs]
        results = LiteRt(pack(model)).run({str(index): values[index] for index in graph.inputs})
        return {int(name): array for name, array in results.items()}


def _quantization(tensor: schema.TensorT) -> Quantization:
    return Quantization(
        tensor.quantization.scale, tensor.quantization.zeroPoint, tensor.quantization.quantizedDimension
    )
