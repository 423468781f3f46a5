"""Hash tables, which LiteRT has from strings to int64 and from int64 to strings."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from programs.flow import repeat
from programs.graph import Graph, Wire, constant, handle, like, wire
from programs.program import Steps, program, with_reset

WORDS = np.array(["tensor", "lane", "", "größe", "lanes", "日本語"])
NUMBERS = np.array([7, -1, 0, 2**40 + 7, 12, -(2**62)], np.int64)
# The keys and values, the keys that are absent, and the value that those get.
WORD_TO_NUMBER = WORDS, NUMBERS, np.array(["Lane", "lan"]), np.array([-99], np.int64)
NUMBER_TO_WORD = NUMBERS, WORDS, np.array([2**32 + 7, 1], np.int64), np.array(["<unknown>"])


def table(graph: Graph, identifier: int, keys: np.ndarray, values: np.ndarray) -> Wire:
    key, value = (schema.TensorType.STRING if a.dtype.kind == "U" else schema.TensorType.INT64 for a in (keys, values))
    options = {"table_id": identifier, "key_dtype": key, "value_dtype": value}
    return graph.emit("HASHTABLE", [], [like(handle(), (1,))], options)[0]


def filled(graph: Graph, identifier: int, keys: np.ndarray, values: np.ndarray) -> Wire:
    """As the converter writes it: a subgraph of CALL_ONCE fills the table."""
    start = graph.sibling()
    start.emit("HASHTABLE_IMPORT", [table(start, identifier, keys, values), keys, values], [])
    graph.emit("CALL_ONCE", [], [], {"init_subgraph_index": start.index})
    return table(graph, identifier, keys, values)


def find(graph: Graph, resource: Wire, keys: Wire, default: np.ndarray) -> Wire:
    return graph.emit("HASHTABLE_FIND", [resource, keys, default], [wire(*keys.shape, dtype=default.dtype.type)])[0]


def size(graph: Graph, resource: Wire) -> Wire:
    return graph.emit("HASHTABLE_SIZE", [resource], [wire(1, dtype=np.int64)])[0]


def look_up(graph: Graph, keys: str, shape: tuple[int, ...] = (8,), repeated: bool = False) -> Steps:
    """With `repeated`, the last key is the first one again."""
    known, values, absent, default = WORD_TO_NUMBER if keys == "words" else NUMBER_TO_WORD
    resource = filled(graph, 1, np.append(known[:-1], known[0]) if repeated else known, values)
    wanted = graph.input("keys", *shape, dtype=known.dtype.type)
    graph.returns(find(graph, resource, wanted, default), size(graph, resource))
    graph.signature = "main" if -1 in shape else None
    shapes = [(3,), (8,), (1,)] if -1 in shape else [shape] * 2
    return [graph.run(keys=np.resize(graph.random.permutation(np.append(known, absent)), each)) for each in shapes]


def there_and_back(graph: Graph) -> Steps:
    first, second = filled(graph, 5, WORDS, NUMBERS), filled(graph, 2, NUMBERS[:4], WORDS[:1:-1])
    numbers = find(graph, first, graph.input("keys", 6, dtype=np.str_), WORD_TO_NUMBER[-1])
    graph.returns(find(graph, second, numbers, NUMBER_TO_WORD[-1]), size(graph, first), size(graph, second))
    return [graph.run(keys=WORDS)]


def imported_on_each_run(graph: Graph) -> Steps:
    """Only the first import counts."""
    resource = table(graph, 0, WORDS, NUMBERS)
    graph.emit("HASHTABLE_IMPORT", [resource, WORDS, graph.input("values", 6, dtype=np.int64, span=(0, 99))], [])
    graph.returns(find(graph, resource, constant(WORDS[::-1]), WORD_TO_NUMBER[-1]))
    return with_reset([graph.run() for _ in range(3)])


def in_a_loop(graph: Graph) -> Steps:
    def body(inner: Graph, index: Wire, resource: Wire, words: Wire, total: Wire) -> list[Wire]:
        return [resource, words, inner.op("ADD", total, find(inner, resource, words, WORD_TO_NUMBER[-1]))]

    count, words = graph.input("count", dtype=np.int32), graph.input("keys", 3, dtype=np.str_)
    graph.returns(repeat(graph, count, body, filled(graph, 1, WORDS, NUMBERS), words, constant(NUMBERS[:3]))[2])
    return [graph.run(count=count, keys=["größe", "absent", "lanes"]) for count in (2, 0, 3)]


PROGRAMS = [
    *(
        program("HASHTABLE_FIND", look_up, keys, **settings)
        for keys in ["words", "numbers"]
        for settings in [{}, {"shape": (2, 4)}, {"shape": (-1,)}, {"repeated": True}]
    ),
    program("HASHTABLE_SIZE", there_and_back),
    program("HASHTABLE_IMPORT", imported_on_each_run),
    program("HASHTABLE", in_a_loop),
]
