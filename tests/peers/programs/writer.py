"""Writes a program's graphs with `model_writer`, and adds the fields of the schema that only programs use."""

from collections.abc import Sequence

import flatbuffers
from ai_edge_litert import schema_py_generated as schema

from model_writer import SHARED_OPTIONS, Subgraph, _AlignedBuffer, write_model
from programs.graph import Graph, Instruction, Wire

SHARED_OPTIONS |= {
    "RandomOptions": ["MULTINOMIAL", "RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM"],
    "SequenceRNNOptions": ["UNIDIRECTIONAL_SEQUENCE_RNN"],
}


def write_graphs(graphs: Sequence[Graph]) -> bytes:
    model = schema.ModelT.InitFromPackedBuf(write_model(*map(_subgraph, graphs)))
    for graph, written in zip(graphs, model.subgraphs, strict=True):
        wires = [*graph.inputs.values(), *graph.outputs.values()]
        indices = [*written.inputs, *written.outputs]
        for instruction, operator in zip(graph.operators, written.operators or [], strict=True):
            wires += [*instruction.inputs, *instruction.outputs]
            indices += [*operator.inputs, *operator.outputs[: len(instruction.outputs)]]
            _amend_operator(instruction, operator, model)
        for each, index in zip(wires, indices, strict=True):
            if each:
                _amend_tensor(each, written.tensors[index])
    return pack(model)


def pack(model: schema.ModelT) -> bytes:
    model.buffers = [_AlignedBuffer(each.data) for each in model.buffers]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _subgraph(graph: Graph) -> Subgraph:
    """Intermediates pass for outputs, which gets them into the table of tensors."""
    operators = [
        Instruction(each.name, each.inputs, [*each.outputs, *each.intermediates], each.options, each.custom_options)
        for each in graph.operators
    ]
    return Subgraph(operators, graph.inputs, graph.outputs, graph.signature)


def _amend_operator(instruction: Instruction, operator: schema.OperatorT, model: schema.ModelT) -> None:
    count = len(instruction.outputs)
    operator.outputs, operator.intermediates = operator.outputs[:count], operator.outputs[count:]
    code = model.operatorCodes[operator.opcodeIndex]
    code.version = max(code.version, instruction.operator_version)


def _amend_tensor(wire: Wire, tensor: schema.TensorT) -> None:
    tensor.isVariable, tensor.hasRank = wire.state, not wire.unranked
    if wire.handle:
        tensor.type = schema.TensorType.RESOURCE
    if -1 in wire.shape:
        tensor.shape, tensor.shapeSignature = [abs(size) for size in wire.shape], list(wire.shape)
