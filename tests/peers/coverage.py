"""Checks that every builtin operator has a case, unless LiteRT itself cannot run it."""

import sys
from collections.abc import Iterable

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from case_file import Case
from litert import Kernels, LiteRtError, Session
from model_writer import Operator, Subgraph, Tensor, write_model

BUILTINS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
MARKERS = {"CALL", "CUSTOM", "DELEGATE", "PLACEHOLDER_FOR_GREATER_OP_CODES"}
ORDINARY = {name for name in BUILTINS.values() if name not in MARKERS and not name.startswith("STABLEHLO_")}
STABLEHLO = {name for name in BUILTINS.values() if name.startswith("STABLEHLO_")}
# Why LiteRT cannot run an operator, and the words with which it must still refuse it.
NOT_IN_LITERT = {
    "CONCAT_EMBEDDINGS": ("It has a code and options in the schema, but no kernel.", "Didn't find op"),
}


def check(cases: Iterable[Case]) -> None:
    """Takes a whole set of cases, and exits with a message unless they and NOT_IN_LITERT account for everything."""
    covered = {name for case in cases for name in operators_of(case.model)}
    problems = [f"{name} has no case." for name in sorted(ORDINARY - covered - set(NOT_IN_LITERT))]
    problems += [
        f"This is no longer true of {name}: {reason}"
        for name, (reason, words) in NOT_IN_LITERT.items()
        if not all(words in _refusal(name, kernels) for kernels in Kernels)
    ]
    problems += [
        f"{name} has no case, though LiteRT has a kernel for it."
        for name in sorted(STABLEHLO - covered)
        if not all("Didn't find op" in _refusal(name, kernels) for kernels in Kernels)
    ]
    if problems:
        sys.exit("\n".join(problems))


def operators_of(model: bytes) -> set[str]:
    root = schema.Model.GetRootAs(model)
    subgraphs = map(root.Subgraphs, range(root.SubgraphsLength()))
    used = {each.Operators(index).OpcodeIndex() for each in subgraphs for index in range(each.OperatorsLength())}
    return {BUILTINS[max(code.DeprecatedBuiltinCode(), code.BuiltinCode())] for code in map(root.OperatorCodes, used)}


def _refusal(operator: str, kernels: Kernels) -> str:
    source, result = (Tensor(np.dtype(np.float32), (1,)) for _ in range(2))
    try:
        Session(write_model(Subgraph([Operator(operator, [source], [result])], {"x": source}, {"y": result})), kernels)
    except LiteRtError as error:
        return str(error)
    return ""
