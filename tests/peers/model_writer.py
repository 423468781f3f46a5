"""Writes TFLite files through LiteRT's generated schema, so that they owe nothing to our own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from quantization import Quantization
from sparsity import Sparsity
from storage import is_string, to_bytes

# Operators whose options table is not named after them.
SHARED_OPTIONS = {
    "Pool2DOptions": ["AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"],
    "ReducerOptions": ["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", "REDUCE_ANY", "REDUCE_ALL"],
    "L2NormOptions": ["L2_NORMALIZATION"],
    "Conv3DOptions": ["CONV_3D_TRANSPOSE"],
    "MaximumMinimumOptions": ["MAXIMUM", "MINIMUM"],
}
# Options that are given by the name of an enum's member.
ENUM_OPTIONS = {
    "combiner": schema.CombinerType,
    "fused_activation_function": schema.ActivationFunctionType,
    "idx_out_type": schema.TensorType,
    "in_data_type": schema.TensorType,
    "mode": schema.MirrorPadMode,
    "out_data_type": schema.TensorType,
    "out_type": schema.TensorType,
    "output_type": schema.TensorType,
    "padding": schema.Padding,
    "quantized_bias_type": schema.TensorType,
    "type": schema.LSHProjectionType,
    "weights_format": schema.FullyConnectedOptionsWeightsFormat,
}
# LiteRT has no version 1 of these.
FIRST_VERSIONS = {"BROADCAST_TO": 2}
BUFFER_ALIGNMENT = 16


@dataclass(eq=False)
class Tensor:
    dtype: np.dtype
    shape: tuple[int, ...]
    quantization: Quantization | None = None
    constant: np.ndarray | None = None
    # `constant` is dense, and is compressed as it is written.
    sparsity: Sparsity | None = None
    # The shape with -1 for each size that changes from run to run, if any does.
    shape_signature: tuple[int, ...] | None = None


@dataclass
class Operator:
    """A name that is not a builtin's is a custom operator's. An input of None is omitted."""

    name: str
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor]
    options: Mapping[str, object] = field(default_factory=dict)
    custom_options: bytes | None = None


@dataclass
class Subgraph:
    """The keys of `inputs` and `outputs` name the tensors, in the subgraph and in its signature if it has one."""

    operators: Sequence[Operator]
    inputs: Mapping[str, Tensor]
    outputs: Mapping[str, Tensor]
    signature: str | None = None


def write_model(*subgraphs: Subgraph, appended: bool = False) -> bytes:
    """`appended` puts buffers and custom options after the flatbuffer, as the converter does beyond 2 GB."""
    names = list(dict.fromkeys(operator.name for subgraph in subgraphs for operator in subgraph.operators))
    model = schema.ModelT(version=3, operatorCodes=[_operator_code(name) for name in names], buffers=[schema.BufferT()])
    model.subgraphs = [_subgraph(subgraph, names, model.buffers) for subgraph in subgraphs]
    model.signatureDefs = [
        _signature(subgraph, model.subgraphs[index], index)
        for index, subgraph in enumerate(subgraphs)
        if subgraph.signature
    ] or None
    return _pack_with_appendix(model) if appended else pack(model)


def pack(model: schema.ModelT) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _pack_with_appendix(model: schema.ModelT) -> bytes:
    # Each has a table, the field of it that takes an offset, and the bytes that will be there.
    moved: list[tuple[object, str, bytes]] = []
    for buffer in model.buffers[1:]:
        moved.append((buffer, "offset", bytes(buffer.data)))
        buffer.data, buffer.offset, buffer.size = None, 1, len(buffer.data)
    for operator in (each for subgraph in model.subgraphs for each in subgraph.operators if each.customOptions):
        moved.append((operator, "largeCustomOptionsOffset", bytes(operator.customOptions)))
        operator.largeCustomOptionsOffset, operator.largeCustomOptionsSize = 1, len(operator.customOptions)
        operator.customOptions = None

    # The offsets of 1 hold the room for the real ones, so the length will not change.
    length, appendix = len(pack(model)), b""
    for table, offset_field, data in moved:
        appendix += bytes(-(length + len(appendix)) % BUFFER_ALIGNMENT)
        setattr(table, offset_field, length + len(appendix))
        appendix += data
    return pack(model) + appendix


def _operator_code(name: str) -> schema.OperatorCodeT:
    code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
    return schema.OperatorCodeT(
        deprecatedBuiltinCode=min(code, schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES),
        builtinCode=code,
        version=FIRST_VERSIONS.get(name, 1),
        customCode=name if code == schema.BuiltinOperator.CUSTOM else None,
    )


def _subgraph(subgraph: Subgraph, operator_names: list[str], buffers: list[schema.BufferT]) -> schema.SubGraphT:
    names = {tensor: name for name, tensor in [*subgraph.inputs.items(), *subgraph.outputs.items()]}
    used = [tensor for operator in subgraph.operators for tensor in [*operator.inputs, *operator.outputs] if tensor]
    indices = {tensor: index for index, tensor in enumerate(dict.fromkeys([*used, *names]))}
    tensors = [_tensor(tensor, names.get(tensor, f"t{index}"), buffers) for tensor, index in indices.items()]
    for tensor, index in indices.items():
        if tensor.quantization and tensor.quantization.block:
            scale = tensor.quantization.scale
            tensors[index].quantization.details.scales = len(tensors)
            tensors.append(_tensor(Tensor(scale.dtype, scale.shape, constant=scale), f"t{index} scales", buffers))
    return schema.SubGraphT(
        tensors=tensors,
        inputs=[indices[tensor] for tensor in subgraph.inputs.values()],
        outputs=[indices[tensor] for tensor in subgraph.outputs.values()],
        operators=[_operator(each, operator_names.index(each.name), indices) for each in subgraph.operators],
    )


def _signature(subgraph: Subgraph, written: schema.SubGraphT, index: int) -> schema.SignatureDefT:
    return schema.SignatureDefT(
        inputs=[schema.TensorMapT(*pair) for pair in zip(subgraph.inputs, written.inputs, strict=True)],
        outputs=[schema.TensorMapT(*pair) for pair in zip(subgraph.outputs, written.outputs, strict=True)],
        signatureKey=subgraph.signature,
        subgraphIndex=index,
    )


def _tensor(tensor: Tensor, name: str, buffers: list[schema.BufferT]) -> schema.TensorT:
    type_code = getattr(schema.TensorType, "STRING" if is_string(tensor.dtype) else tensor.dtype.name.upper())
    written = schema.TensorT(shape=list(tensor.shape), type=type_code, name=name, hasRank=True)
    written.shapeSignature = tensor.shape_signature
    if (values := tensor.constant) is not None:
        if tensor.sparsity:
            values, written.sparsity = tensor.sparsity.compress(values)
        written.buffer = len(buffers)
        buffers.append(_AlignedBuffer(np.frombuffer(to_bytes(values), np.uint8)))
    if tensor.quantization and tensor.quantization.block:
        written.quantization = schema.QuantizationParametersT(
            detailsType=schema.QuantizationDetails.BlockwiseQuantization,
            details=schema.BlockwiseQuantizationT(zeroPoints=-1, blockSize=tensor.quantization.block),
        )
    elif tensor.quantization:
        written.quantization = schema.QuantizationParametersT(
            scale=tensor.quantization.scale,
            zeroPoint=tensor.quantization.zero_point,
            quantizedDimension=tensor.quantization.axis,
        )
    return written


class _AlignedBuffer(schema.BufferT):
    """The schema aligns a buffer's data to 16 bytes, which the generated Python ignores."""

    def Pack(self, builder: flatbuffers.Builder) -> int:
        if self.data is not None:
            builder.Prep(BUFFER_ALIGNMENT, len(self.data))
        return super().Pack(builder)


def _operator(operator: Operator, code_index: int, indices: Mapping[Tensor, int]) -> schema.OperatorT:
    written = schema.OperatorT(
        opcodeIndex=code_index,
        inputs=[indices[tensor] if tensor else -1 for tensor in operator.inputs],
        outputs=[indices[tensor] for tensor in operator.outputs],
        customOptions=list(operator.custom_options) if operator.custom_options else None,
    )
    table = _options_table(operator.name)
    if table is None:
        if operator.options:
            raise ValueError(f"{operator.name} has no options table of its own name: add it to SHARED_OPTIONS")
        return written
    options = getattr(schema, f"{table}T")(
        **{
            _camel_case(name): getattr(ENUM_OPTIONS[name], value) if _is_member(name, value) else value
            for name, value in operator.options.items()
        }
    )
    if hasattr(schema.BuiltinOptions, table):
        written.builtinOptionsType, written.builtinOptions = getattr(schema.BuiltinOptions, table), options
    else:
        written.builtinOptions2Type, written.builtinOptions2 = getattr(schema.BuiltinOptions2, table), options
    return written


def _is_member(option: str, value: object) -> bool:
    """StableHLO's `padding` is a list of sizes."""
    return option in ENUM_OPTIONS and isinstance(value, str)


def _options_table(operator: str) -> str | None:
    for table, operators in SHARED_OPTIONS.items():
        if operator in operators:
            return table
    wanted = f"{operator.replace('_', '')}Options".lower()
    tables = [*vars(schema.BuiltinOptions), *vars(schema.BuiltinOptions2)]
    return next((table for table in tables if table.lower() == wanted), None)


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)
