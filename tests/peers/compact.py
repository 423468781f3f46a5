"""Chooses the rows of the committed fixture. Earlier rows win, so a table starts with its small, typical ones."""

from collections.abc import Iterator, Sequence

from rows import Bias, Data, Indices, Node, Operand, Row, Weights, nodes_of


def compact(rows: Sequence[Row]) -> list[Row]:
    """Keeps each row that is the first of its operator to have some type, or some trait."""
    seen: set[tuple[object, ...]] = set()
    kept = []
    for row in rows:
        nodes = nodes_of(row.node)
        operators = tuple(node.operator for node in nodes)
        features = {(operators, trait) for node in nodes for trait in _traits(node)}
        # Each operator of a chain has had all of its types alone.
        features.add((operators, (row.type, row.node.to) if len(nodes) == 1 else row.type.quantized))
        features.add((operators, (row.type.quantized, "activation" in row.node.options)))
        if not features <= seen:
            seen |= features
            kept.append(row)
    return kept


def _traits(node: Node) -> Iterator[object]:
    for name, value in node.options.items():
        yield name, value if isinstance(value, str | bool) else value in (0, 1)
    yield "flags", *(name for name, value in node.options.items() if value is True)
    yield "custom", node.custom_options
    yield "appended", node.appended
    yield "exposed", node.operator, node.exposed
    yield "operands", *map(_kind, node.operands)
    data = [each for each in node.operands if isinstance(each, Data)]
    yield "broadcast", len({each.shape for each in data}) > 1
    yield "empty", any(0 in each.shape for each in data)
    yield "scalar", all(each.shape == () for each in data)
    weights = [each for each in node.operands if isinstance(each, Weights)]
    yield "groups or multiplier", any(image.shape[-1] != each.shape[-1] for image in data for each in weights)


def _kind(operand: Operand) -> object:
    match operand:
        case Bias(omitted=True) | None:
            return "omitted"
        case Data() | Weights() | Bias():
            return type(operand), operand.constant, getattr(operand, "sparsity", None)
        case Indices():
            return "indices", bool(operand.rejected), bool(operand.then)
    return "other"
