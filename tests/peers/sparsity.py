"""Sparse constants: a tree with one level for each dimension, in which a compressed level skips its zero branches."""

from dataclasses import dataclass

import numpy as np
from ai_edge_litert import schema_py_generated as schema

# The share of blocks that pruning keeps.
DENSITY = 0.6


@dataclass(frozen=True)
class Sparsity:
    # For each of the tensor's dimensions in the order of traversal, "d" (dense) or "c" (compressed).
    levels: str
    # A size for each dimension, or nothing. Every size above 1 adds a dense level, after all the others.
    block: tuple[int, ...] = ()
    # The tensor's dimensions in the order of traversal, if that is not their own.
    order: tuple[int, ...] = ()
    # The schema's vector type for segments and indices.
    index_type: str = "Int32"

    def __str__(self) -> str:
        words = [f"sparse {self.levels} {self.index_type}"]
        words += [f"in blocks {self.block}"] if self.block else []
        return " ".join([*words, f"by {self.order}"] if self.order else words)

    def prune(self, dense: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Zeroes blocks at random, and the whole of the second row of blocks."""
        block = self.block or (1,) * dense.ndim
        kept = random.random(np.floor_divide(dense.shape, block)) < DENSITY
        kept[1:2] = False
        return np.where(np.kron(kept, np.ones(block, bool)), dense, 0)

    def compress(self, dense: np.ndarray) -> tuple[np.ndarray, schema.SparsityParametersT]:
        """The values to store, and the table that says where they belong."""
        blocked = [axis for axis, size in enumerate(self.block) if size > 1]
        order = [*(self.order or range(dense.ndim)), *range(dense.ndim, dense.ndim + len(blocked))]
        branches = [self._split_blocks(dense, blocked).transpose(order)]
        metadata = []
        for level in self.levels + "d" * len(blocked):
            if level == "d":
                metadata.append(schema.DimensionMetadataT(denseSize=len(branches[0])))
                branches = [child for branch in branches for child in branch]
                continue
            kept = [[index for index, child in enumerate(branch) if np.any(child)] for branch in branches]
            metadata.append(self._compressed_level(kept))
            branches = [branch[index] for branch, indices in zip(branches, kept, strict=True) for index in indices]
        return np.array(branches, dense.dtype), schema.SparsityParametersT(order, blocked, metadata)

    def _split_blocks(self, dense: np.ndarray, blocked: list[int]) -> np.ndarray:
        """The tensor's dimensions counted in blocks, then those within a block."""
        block = self.block or (1,) * dense.ndim
        pairs = dense.reshape([n for size, step in zip(dense.shape, block, strict=True) for n in (size // step, step)])
        grouped = pairs.transpose([*range(0, pairs.ndim, 2), *range(1, pairs.ndim, 2)])
        return grouped.reshape([*grouped.shape[: dense.ndim], *(block[axis] for axis in blocked)])

    def _compressed_level(self, kept: list[list[int]]) -> schema.DimensionMetadataT:
        tag = getattr(schema.SparseIndexVector, f"{self.index_type}Vector")
        vector = getattr(schema, f"{self.index_type}VectorT")
        return schema.DimensionMetadataT(
            format=schema.DimensionType.SPARSE_CSR,
            arraySegmentsType=tag,
            arraySegments=vector(np.cumsum([0, *map(len, kept)]).tolist()),
            arrayIndicesType=tag,
            arrayIndices=vector([index for indices in kept for index in indices]),
        )
