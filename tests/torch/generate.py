"""Writes what PyTorch computes, for the tests of `layers` and `loadBert`.

generate.py OUTPUT              the layers' cases, and tiny encoders with their files
generate.py OUTPUT FOLDER...    the answers of the encoders in these folders
"""

import base64
import gzip
import json
import logging
import sys
import tempfile
import warnings
from pathlib import Path

import torch
import transformers
from safetensors.torch import save

from answers import answers
from layer_cases import layer_cases
from tiny_encoders import tiny_encoders
from variants import variants

DTYPES = [
    "bool",
    "uint8",
    "int8",
    "uint16",
    "int16",
    "uint32",
    "int32",
    "uint64",
    "int64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
]


def text_of(data: bytes) -> str:
    return base64.b64encode(data).decode()


def file_of(tensors: dict[str, torch.Tensor]) -> str:
    return text_of(save({name: tensor.contiguous().clone() for name, tensor in tensors.items()}, {"format": "pt"}))


def fixtures() -> dict:
    layers = [case | {"file": file_of(tensors)} for case, tensors in layer_cases()]
    encoders = {}
    with tempfile.TemporaryDirectory() as root:
        for folder in tiny_encoders(Path(root)):
            paths = sorted(path for path in folder.rglob("*") if path.is_file())
            files = {path.relative_to(folder).as_posix(): text_of(path.read_bytes()) for path in paths}
            encoders[folder.name] = {"files": files, **answers(folder, 60, True)}
        varied = [
            case | answers(folder, 20 if "tokenizer.json" in case["name"] else 0, "from the left" in case["name"])
            for case, folder in variants(Path(root))
        ]
    typed = {name: torch.tensor([[0, 1, 100]]).to(getattr(torch, name)) for name in DTYPES}
    typed |= {"scalar": torch.tensor(2.5), "empty": torch.zeros(0, 3)}
    return {"layers": layers, "encoders": encoders, "variants": varied, "dtypes": file_of(typed)}


def main(output: str, *folders: str) -> None:
    torch.manual_seed(0)
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", "Tokenizer does not support real words")
    transformers.logging.disable_progress_bar()
    torch.set_grad_enabled(False)
    result = {folder: answers(Path(folder), 150, True) for folder in folders} or fixtures()
    Path(output).write_bytes(gzip.compress(json.dumps(result).encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
