"""Builds a decoder with GroupQueryAttention, by onnxruntime-genai: `build_fused.py REPOSITORY fp32|fp16|q4 OUTPUT`."""

import importlib.util
import sys
import tempfile
from pathlib import Path

import onnx
from huggingface_hub import snapshot_download

# The builder's precision, provider and options. It fuses attention in float16 only for a GPU, and it gathers from the
# quantized output layer only with an algorithm that is named.
TARGETS = {
    "fp32": ("fp32", "cpu", {}),
    "fp16": ("fp16", "webgpu", {}),
    "q4": ("int4", "cpu", {"int4_algo_config": "rtn", "int4_is_symmetric": False}),
}


def main(repository: str, dtype: str, output: str) -> None:
    # The builder is a script, which imports its neighbours by their bare names.
    sys.path.append(str(Path(importlib.util.find_spec("onnxruntime_genai").origin).with_name("models")))
    from builder import create_model

    source = snapshot_download(repository, allow_patterns=["*config.json", "tokenizer.json", "model.safetensors"])
    precision, provider, options = TARGETS[dtype]
    with tempfile.TemporaryDirectory() as built:
        options = {**options, "hf_token": "false", "hf_remote": False}
        create_model(repository, source, built, precision, provider, f"{built}/cache", **options)
        onnx.save(onnx.load(f"{built}/model.onnx"), output)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3])
