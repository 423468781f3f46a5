"""Checks that every ordinary builtin operator has a case, unless LiteRT itself cannot run it."""

import sys
from collections.abc import Iterable

from ai_edge_litert import schema_py_generated as schema

from case_file import Case

BUILTINS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
MARKERS = {"CALL", "CUSTOM", "DELEGATE", "PLACEHOLDER_FOR_GREATER_OP_CODES"}
ORDINARY = {name for name in BUILTINS.values() if name not in MARKERS and not name.startswith("STABLEHLO_")}


def check(cases: Iterable[Case]) -> None:
    """Takes a whole set of cases, and exits with a message if an operator is missing."""
    if missing := ORDINARY - {name for case in cases for name in operators_of(case.model)} - {"CONCAT_EMBEDDINGS"}:
        sys.exit(f"These operators have no case: {', '.join(sorted(missing))}")


def operators_of(model: bytes) -> set[str]:
    root = schema.Model.GetRootAs(model)
    subgraphs = map(root.Subgraphs, range(root.SubgraphsLength()))
    used = {each.Operators(index).OpcodeIndex() for each in subgraphs for index in range(each.OperatorsLength())}
    return {BUILTINS[max(code.DeprecatedBuiltinCode(), code.BuiltinCode())] for code in map(root.OperatorCodes, used)}
