"""Writes the cases of the rows in families/ to a file that tests/support/cases.js reads."""

import argparse
import re
import runpy
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx

from answers import Arrays, from_either, from_reference
from case_file import Case, Step, encode_cases
from graphs import Graph, declare, is_integer
from rows import Drawn, Given, Model, Op, Output, Row, element_type

FAMILIES = Path(__file__).parent / "families"


def rows_of(family: Path) -> Iterator[Row]:
    for entry in runpy.run_path(str(family))["ROWS"]:
        for each in entry if isinstance(entry, list) else [entry]:
            yield each if isinstance(each, Row) else Row([each])


def describe(value: object) -> str:
    if isinstance(value, Op):
        attributes = [f"{name}={describe(each)}" for name, each in value.attributes.items() if each is not None]
        return f"{value.op_type}({', '.join([*map(describe, value.operands), *attributes])})"
    if isinstance(value, Output):
        return f"{describe(value.op)}[{value.index}]"
    if isinstance(value, Drawn):
        return f"{'const' if value.is_constant else 'x'}[{','.join(map(str, value.shape))}]"
    if isinstance(value, Given):
        return f"given {describe(value.values[0])}"
    if isinstance(value, Model | onnx.GraphProto):
        return (value.proto.graph if isinstance(value, Model) else value).name
    text = str(value.tolist() if isinstance(value, np.ndarray) else value).replace(" ", "")
    return text if len(text) <= 30 else f"{text[:27]}..."


def operator_of(row: Row) -> str:
    result = row.results[0]
    if isinstance(result, Model):
        return row.operator or result.proto.graph.node[-1].op_type
    return row.operator or (result.op if isinstance(result, Output) else result).op_type


def expect(row: Row, graph: Graph) -> tuple[str, list[Arrays]]:
    if row.source is None:
        return from_either(graph.model, graph.runs)
    if row.source == "reference":
        return from_reference(graph.model, graph.runs)
    names = [port.name for port in graph.model.graph.output]
    results = [row.source(*inputs.values(), *graph.constants.values()) for inputs in graph.runs]
    tuples = [each if isinstance(each, tuple) else (each,) for each in results]
    return "NumPy", [dict(zip(names, map(np.asarray, each), strict=True)) for each in tuples]


def make_case(name: str, row: Row, graph: Graph) -> Case:
    model = graph.model
    untyped = [port for port in model.graph.output if not port.HasField("type")]
    if row.error:
        inferred = {port.name: port.type for port in onnx.shape_inference.infer_shapes(model).graph.output}
        for port in untyped:
            port.type.tensor_type.elem_type = inferred[port.name].tensor_type.elem_type or element_type(graph.dtype)
        steps = [Step(graph.runs[0], error=row.error)]
        return Case(name, operator_of(row), model.SerializeToString(), steps, [], "the row", error=row.error)

    source, answers = expect(row, graph)
    for port in untyped:
        port.CopyFrom(declare(port.name, [outputs[port.name] for outputs in answers]))
    steps = [Step(inputs, error="invalid-input") for inputs in graph.rejected]
    steps += [Step(inputs, outputs) for inputs, outputs in zip(graph.runs, answers, strict=True)]
    rounded = [port for port, array in answers[0].items() if row.steps and is_integer(array.dtype)]
    limits = {"share": row.share, "halfShare": row.half_share, "steps": row.steps}
    tolerance = {key: limit for key, limit in limits.items() if limit is not None}
    return Case(name, operator_of(row), model.SerializeToString(), steps, rounded, source, tolerance)


def variants(family: Path) -> Iterator[tuple[str, Row, int, np.dtype]]:
    seen = Counter()
    for row in rows_of(family):
        what = f"{operator_of(row)} {row.name}" if row.name else describe(row.results[0])
        for opset in [row.opset] if isinstance(row.opset, int) else row.opset:
            for dtype in map(np.dtype, row.types):
                name = f"{family.stem}: {what}"
                if not isinstance(row.results[0], Model):
                    name += f", {dtype.name}, opset {opset}"
                seen[name] += 1
                yield name + (f" #{seen[name]}" if seen[name] > 1 else ""), row, opset, dtype


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--family", default="", help="a pattern for the names of the files in families/")
    parser.add_argument("--only", default="", help="a pattern for the names of the cases")
    arguments = parser.parse_args()

    cases, failures = [], []
    for family in sorted(path for path in FAMILIES.glob("*.py") if re.search(arguments.family, path.stem)):
        for name, row, opset, dtype in variants(family):
            if not re.search(arguments.only, name):
                continue
            try:
                graph = Graph(row, opset, dtype, np.random.default_rng(zlib.crc32(name.encode())))
                cases.append(make_case(name, row, graph))
            except Exception as error:
                failures.append(f"No case could be made of {name}: {type(error).__name__}: {error}")
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    arguments.output.write_bytes(encode_cases(cases))
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
