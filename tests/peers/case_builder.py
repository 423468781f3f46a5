"""Turns a row into a case: a model with LiteRT's output shapes and calibrated scales, and LiteRT's answers."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from audit import AuditError, ConstantOutputError, audit, is_rounded
from case_file import Case, Step
from exact import set_exact
from litert import LiteRtError, Session, run_on_first
from model_writer import Operator, Subgraph, Tensor, write_model
from operands import OperandSource, Value, is_float
from quantization import Quantization, covering, fixed, log_probability, per_channel_covering
from rows import INT16, Bias, Data, Indices, Node, Operand, Row, Scale, Type, Types, Weights, nodes_of, schema_options

Operands = Sequence[Value | None]
# Booleans are often all alike by chance.
REDRAWS = 8


def build_case(row: Row) -> Case:
    nodes = nodes_of(row.node)
    random = np.random.default_rng(zlib.crc32(row.name.encode()))
    graph = _draw_graph(row.node, OperandSource(row.type, max(map(_run_count, nodes)), random))

    inputs, outputs = _named("input", graph.inputs), _named("output", graph.outputs)
    subgraph = Subgraph(graph.operators, _tensors(inputs), _tensors(outputs))
    runs = _runs(inputs, graph.source.run_count)
    session, answers = run_on_first(row.node.kernels, write_model(subgraph, appended=row.node.appended), runs)
    source = f"LiteRT's {session.kernels.name.lower()} kernels"
    quantized = [name for name, value in outputs.items() if value.tensor.quantization]
    exact = answers
    if graph.overruled_steps:
        if len(nodes) > 1:
            raise AuditError("LiteRT is inexact within a chain")
        answers = _runs(outputs, graph.source.run_count)
        authority = "NumPy" if row.node.formula else "LiteRT's float32 kernel"
        source = f"{authority}, from which {source} are {graph.overruled_steps} steps"

    steps = [Step(run, outputs=answer) for run, answer in zip(runs, answers, strict=True)]
    if quantized:
        set_exact(steps, exact, subgraph)
    if rejections := _rejections(session, inputs, steps[0]):
        # A failed run must leave the model usable.
        steps += [*rejections, steps[0]]
    for operator in subgraph.operators:
        operator.inputs = [None if tensor in graph.stand_ins else tensor for tensor in operator.inputs]
    model = write_model(subgraph, appended=row.node.appended)
    return Case(row.name, "+".join(node.operator for node in nodes), model, steps, quantized, source, exact=True)


def _draw_graph(node: Node, source: OperandSource, redraws: int = REDRAWS) -> "_Graph":
    graph = _Graph(source)
    try:
        graph.add(replace(node, exposed=True))
    except ConstantOutputError:
        if redraws:
            return _draw_graph(node, source, redraws - 1)
        raise
    return graph


def _run_count(node: Node) -> int:
    # Only a second run shows that a runtime has kept weights which it should have read again.
    live = [2 for each in node.operands if isinstance(each, Weights | Bias) and not each.constant]
    return max([node.runs, *live, *(1 + len(each.then) for each in node.operands if isinstance(each, Indices))])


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
        types = (self.source.type,) * (node.outputs - len(node.to)) + node.to
        reals = self._real_results(node, operands, types)
        tensors = [_output(node, each, operands, real) for each, real in zip(types, reals, strict=True)]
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

    def _real_results(self, node: Node, operands: Operands, types: Types) -> list[list[np.ndarray] | None]:
        """For each output and run, the formula's answer or else the float kernel's; None where neither applies."""
        rounded = [each.quantized or is_rounded(each.dtype) or node.rounding is not None for each in types]
        if node.formula and (rounded[0] or np.dtype(types[0].dtype).kind in "fcb"):
            runs = zip(*(each.real() for each in operands if each), strict=True)
            with np.errstate(all="ignore"):
                return [[np.asarray(node.formula(*run)) for run in runs]]
        if not any(rounded):
            return [None] * node.outputs
        floats = [_as_float(node, *pair) for pair in zip(node.operands, operands, strict=True)]
        dtypes = [np.float32 if flag else each.dtype for each, flag in zip(types, rounded, strict=True)]
        results = self._run_alone(node, floats, [Tensor(np.dtype(dtype), ()) for dtype in dtypes])
        return [result.real() if flag else None for result, flag in zip(results, rounded, strict=True)]

    def _run_alone(self, node: Node, operands: Operands, tensors: Sequence[Tensor]) -> list[Value]:
        inputs = _named("input", [each for each in operands if each and each.tensor.constant is None])
        outputs = {f"output{index}": tensor for index, tensor in enumerate(tensors)}
        model = write_model(Subgraph([_operator(node, operands, tensors)], _tensors(inputs), outputs))
        _, answers = run_on_first(node.kernels, model, _runs(inputs, self.source.run_count))
        return [
            Value.of([answer[name] for answer in answers], constant=False, quantization=tensor.quantization)
            for name, tensor in outputs.items()
        ]


def _output(node: Node, stored_as: Type, operands: Operands, real: list[np.ndarray] | None) -> Tensor:
    # LiteRT resizes the outputs. Only its XNNPACK delegate needs the shape beforehand.
    shaped = Value.of(real or [np.zeros(())], constant=False).tensor
    return replace(shaped, dtype=np.dtype(stored_as.dtype), quantization=_calibrate(node, stored_as, operands, real))


def _calibrate(node: Node, stored_as: Type, operands: Operands, real: list[np.ndarray] | None) -> Quantization | None:
    if not stored_as.quantized:
        return None
    match node.scale:
        case Scale.SAME:
            return next(each.tensor.quantization for each in operands if each and each.tensor.quantization)
        case Scale.PROBABILITY if node.to == INT16:
            # From an 8-bit input, LiteRT uses the whole of int16.
            return Quantization.of(2**-16, -(2**15))
        case Scale.PROBABILITY:
            return fixed(0, stored_as.dtype)
        case Scale.SIGNED_UNIT:
            return fixed(-1, stored_as.dtype)
        case Scale.LOG_PROBABILITY:
            return log_probability(stored_as.dtype)
    if node.to and stored_as.per_channel:
        return per_channel_covering(real[0], real[0].ndim // 2, stored_as.dtype)
    low, high = min(run.min(initial=0) for run in real), max(run.max(initial=0) for run in real)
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
    workspace = [Tensor(np.dtype(np.uint8), node.workspace)] if node.workspace else []
    return Operator(node.operator, inputs, [*outputs, *workspace], schema_options(node), node.custom_options)


def _as_float(node: Node, operand: Operand, value: Value | None) -> Value | None:
    """What the float32 kernel takes in place of `value`."""
    if value is None or not (value.tensor.quantization or is_float(value.tensor.dtype)):
        return value
    runs = [run.astype(np.float32) for run in value.real()]
    if node.rounding and isinstance(operand, Data):
        runs = [node.rounding(run) for run in runs]
    return Value.of(runs, constant=value.tensor.constant is not None)


def _named(prefix: str, values: Sequence[Value]) -> dict[str, Value]:
    return {f"{prefix}{index}": value for index, value in enumerate(values)}


def _tensors(values: dict[str, Value]) -> dict[str, Tensor]:
    return {name: value.tensor for name, value in values.items()}


def _runs(values: dict[str, Value], count: int) -> list[dict[str, np.ndarray]]:
    return [{name: value.runs[index] for name, value in values.items()} for index in range(count)]
