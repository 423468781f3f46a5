"""Turns a row into a case: a model with LiteRT's output shapes and calibrated scales, and LiteRT's answers."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from audit import AuditError, audit
from case_file import Case, Step
from litert import LiteRtError, Session, run_on_first
from model_writer import Operator, Subgraph, Tensor, write_model
from operands import OperandSource, Value
from quantization import Quantization, covering, fixed
from rows import Bias, Node, Row, Scale, Type, Weights, nodes_of, schema_options

Operands = Sequence[Value | None]


def build_case(row: Row) -> Case:
    nodes = nodes_of(row.node)
    # Only a second run shows that a runtime has kept weights which it should have read again.
    has_live_weights = any(isinstance(each, Weights | Bias) and not each.constant for n in nodes for each in n.operands)
    random = np.random.default_rng(zlib.crc32(row.name.encode()))
    graph = _Graph(OperandSource(row.type, 2 if has_live_weights else 1, random))
    graph.add(replace(row.node, exposed=True))

    inputs, outputs = _named("input", graph.inputs), _named("output", graph.outputs)
    subgraph = Subgraph(graph.operators, _tensors(inputs), _tensors(outputs))
    runs = _runs(inputs, graph.source.run_count)
    session, answers = run_on_first(row.node.kernels, write_model(subgraph), runs)
    source = f"LiteRT's {session.kernels.name.lower()} kernels"
    if graph.overruled_steps:
        if len(nodes) > 1:
            raise AuditError("LiteRT is inexact within a chain")
        answers = _runs(outputs, graph.source.run_count)
        source = f"NumPy, from which {source} are {graph.overruled_steps} steps"

    steps = [Step(run, outputs=answer) for run, answer in zip(runs, answers, strict=True)]
    if rejections := _rejections(session, inputs, steps[0]):
        # A failed run must leave the model usable.
        steps += [*rejections, steps[0]]
    for operator in subgraph.operators:
        operator.inputs = [None if tensor in graph.stand_ins else tensor for tensor in operator.inputs]
    quantized = [name for name, value in outputs.items() if value.tensor.quantization]
    return Case(row.name, "+".join(node.operator for node in nodes), write_model(subgraph), steps, quantized, source)


class _Graph:
    """Runs each node alone as it is added, since the next one's calibration depends on its results."""

    def __init__(self, source: OperandSource) -> None:
        self.source = source
        self.operators: list[Operator] = []
        self.inputs: list[Value] = []
        self.outputs: list[Value] = []
        self.stand_ins: list[Tensor] = []
        self.overruled_steps = 0

    def add(self, node: Node) -> Value:
        operands = self._operands(node)
        stored_as = node.to[0] if node.to else self.source.type
        reals = self._real_results(node, operands, stored_as)
        dtype = np.dtype(stored_as.dtype)
        tensors = [
            # LiteRT resizes the outputs. Only its XNNPACK delegate needs the shape beforehand.
            Tensor(dtype, real[0].shape if real else (), _calibrate(node, stored_as, operands, real))
            for real in reals
        ]
        results = self._run_alone(node, operands, tensors)
        for result, real in zip(results, reals, strict=True):
            self.overruled_steps = max(self.overruled_steps, audit(result, real, node.formula is not None))
        self.operators.append(_operator(node, operands, [result.tensor for result in results]))
        if node.exposed:
            self.outputs += results
        return results[0]

    def _operands(self, node: Node) -> Operands:
        operands: list[Value | None] = []
        for operand in node.operands:
            if operand is None:
                operands.append(None)
            elif isinstance(operand, Node):
                operands.append(self.add(operand))
            else:
                operands.append(self.source.draw(operand, operands))
                if operands[-1].tensor.constant is None:
                    self.inputs.append(operands[-1])
                if isinstance(operand, Bias) and operand.omitted:
                    self.stand_ins.append(operands[-1].tensor)
        return operands

    def _real_results(self, node: Node, operands: Operands, stored_as: Type) -> list[list[np.ndarray] | None]:
        """For each output and run, the formula's answer or else the float kernel's; None where neither applies."""
        if not stored_as.quantized and not (node.formula and np.dtype(stored_as.dtype).kind == "f"):
            return [None] * node.outputs
        if node.formula:
            runs = zip(*(each.real() for each in operands if each), strict=True)
            with np.errstate(all="ignore"):
                return [[np.asarray(node.formula(*run)) for run in runs]]
        floats = [_as_float(each) if each and each.tensor.quantization else each for each in operands]
        tensors = [Tensor(np.dtype(np.float32), ()) for _ in range(node.outputs)]
        return [result.real() for result in self._run_alone(node, floats, tensors)]

    def _run_alone(self, node: Node, operands: Operands, tensors: Sequence[Tensor]) -> list[Value]:
        inputs = _named("input", [each for each in operands if each and each.tensor.constant is None])
        outputs = {f"output{index}": tensor for index, tensor in enumerate(tensors)}
        model = write_model(Subgraph([_operator(node, operands, tensors)], _tensors(inputs), outputs))
        _, answers = run_on_first(node.kernels, model, _runs(inputs, self.source.run_count))
        return [
            Value.of([answer[name] for answer in answers], constant=False, quantization=tensor.quantization)
            for name, tensor in outputs.items()
        ]


def _calibrate(node: Node, stored_as: Type, operands: Operands, real: list[np.ndarray] | None) -> Quantization | None:
    if not stored_as.quantized:
        return None
    match node.scale:
        case Scale.SAME:
            return next(each.tensor.quantization for each in operands if each and each.tensor.quantization)
        case Scale.PROBABILITY:
            return fixed(0, stored_as.dtype)
        case Scale.SIGNED_UNIT:
            return fixed(-1, stored_as.dtype)
    low, high = np.min(real, initial=0), np.max(real, initial=0)
    margin = (high - low) * (node.scale - 1) / 2
    return covering(low - margin, high + margin, stored_as.dtype)


def _rejections(session: Session, inputs: dict[str, Value], good: Step) -> list[Step]:
    runs = [{**good.inputs, name: bad} for name, value in inputs.items() for bad in value.rejected]
    for run in runs:
        try:
            session.run(run)
        except LiteRtError:
            continue
        raise AuditError(f"LiteRT accepts {run}")
    return [Step(run, error="invalid-input") for run in runs]


def _operator(node: Node, operands: Operands, outputs: Sequence[Tensor]) -> Operator:
    inputs = [each.tensor if each else None for each in operands]
    return Operator(node.operator, inputs, outputs, schema_options(node), node.custom_options)


def _as_float(value: Value) -> Value:
    return Value.of([run.astype(np.float32) for run in value.real()], constant=value.tensor.constant is not None)


def _named(prefix: str, values: Sequence[Value]) -> dict[str, Value]:
    return {f"{prefix}{index}": value for index, value in enumerate(values)}


def _tensors(values: dict[str, Value]) -> dict[str, Tensor]:
    return {name: value.tensor for name, value in values.items()}


def _runs(values: dict[str, Value], count: int) -> list[dict[str, np.ndarray]]:
    return [{name: value.runs[index] for name, value in values.items()} for index in range(count)]
