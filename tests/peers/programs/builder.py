"""Turns a program into a case, with its peer's answers, and checks that those are fit to be expected values."""

import zlib
from collections.abc import Iterator

import numpy as np

from audit import SMALLEST_SAMPLE, AuditError
from case_file import Case, Reset, Step
from litert import LiteRtError
from programs.graph import Graph, Run, Wire
from programs.peers import Peer
from programs.program import Program, Steps
from programs.writer import write_graphs

# A quantized program further from its twin than this share of the twin's largest output computes something else.
LARGEST_QUANTIZATION_ERROR = 0.1


def build_program(program: Program) -> Case:
    seed = zlib.crc32(program.name.encode())
    graph, script = _trace(program, seed)
    model = write_graphs(graph.model)
    steps = answer(program.peer, model, script)

    _require_declared_shapes(graph, steps)
    require_variety(steps)
    if Reset() in script:
        _require_memory(steps, answer(program.peer, model, [each for each in script if each != Reset()]))
    if program.twin:
        twin, twin_script = _trace(program.twin, seed)
        _require_resemblance(graph, steps, answer(program.twin.peer, write_graphs(twin.model), twin_script))

    quantized = [name for name, output in graph.outputs.items() if output.quantization]
    return Case(program.name, program.operator, model, steps, quantized, program.peer(model).name, exact=True)


def answer(peer: type[Peer], model: bytes, script: Steps) -> list[Step | Reset]:
    """A reset loads the model again: LiteRT's own leaves variables and random streams as they are."""
    loaded, steps = peer(model), []
    for each in script:
        if isinstance(each, Reset):
            loaded = peer(model)
        steps.append(each if isinstance(each, Reset) else _step(loaded, each))
    return steps


def _trace(program: Program, seed: int) -> tuple[Graph, Steps]:
    graph = Graph(np.random.default_rng(seed))
    return graph, program.function(graph, *program.arguments, **program.settings)


def _step(peer: Peer, run: Run) -> Step:
    try:
        outputs = peer.run(run.inputs, run.signature)
    except LiteRtError:
        if run.rejected:
            return Step(run.inputs, error="invalid-input", signature=run.signature)
        raise
    if run.rejected:
        raise AuditError(f"{peer.name} accept {run.inputs}")
    return Step(run.inputs, outputs, signature=run.signature)


def _outputs(steps: list[Step | Reset]) -> Iterator[tuple[Step, str, np.ndarray]]:
    for step in steps:
        if isinstance(step, Step) and step.outputs:
            yield from ((step, name, array) for name, array in step.outputs.items())


def _require_declared_shapes(graph: Graph, steps: list[Step | Reset]) -> None:
    signatures = {each.signature: each for each in reversed(graph.model)}
    for step, name, array in _outputs(steps):
        declared = signatures[step.signature].outputs[name].shape
        if len(declared) != array.ndim or any(a not in (-1, b) for a, b in zip(declared, array.shape, strict=True)):
            raise AuditError(f"{name} is declared as {declared}, but is {array.shape}")


def require_variety(steps: list[Step | Reset]) -> None:
    seen: dict[tuple[str | None, str], list[object]] = {}
    for step, name, array in _outputs(steps):
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise AuditError(f"{name} is not finite")
        seen.setdefault((step.signature, name), []).extend(array.flat)
    for (_, name), values in seen.items():
        if len(values) >= SMALLEST_SAMPLE and len(set(values)) == 1:
            raise AuditError(f"{name} is constant")


def _require_memory(steps: list[Step | Reset], without_reset: list[Step | Reset]) -> None:
    pairs = zip(_outputs(steps), _outputs(without_reset), strict=True)
    if all(np.array_equal(first, second) for (*_, first), (*_, second) in pairs):
        raise AuditError("the reset changes nothing")


def _require_resemblance(graph: Graph, steps: list[Step | Reset], twin_steps: list[Step | Reset]) -> None:
    largest = max(np.abs(array).max() for *_, array in _outputs(twin_steps))
    for (_, name, array), (*_, real) in zip(_outputs(steps), _outputs(twin_steps), strict=True):
        error = np.abs(_real(graph.outputs[name], array) - real).max() / largest
        if error > LARGEST_QUANTIZATION_ERROR:
            raise AuditError(f"{name} is {error:.0%} away from the float program's")


def _real(output: Wire, array: np.ndarray) -> np.ndarray:
    return output.quantization.dequantize(array) if output.quantization else array
