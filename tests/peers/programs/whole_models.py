"""
Writes cases for models that LiteRT cannot run by itself: those with MediaPipe's operators, or with a BATCH_MATMUL of
int16 by int8. The file holds the models, so it must not be committed unless they may be.
"""

import argparse
from pathlib import Path

import numpy as np

from case_file import Case, encode_cases
from programs.builder import answer, require_variety
from programs.graph import Run
from programs.piecewise import Piecewise

# What the corpus allows a float model.
TOLERANCE = {"share": 5e-4}


def build_case(path: Path, input_path: Path) -> Case:
    model = path.read_bytes()
    peer = Piecewise(model)
    [name] = peer.inputs
    steps = answer(Piecewise, model, [Run({name: np.load(input_path)}, peer.signature)])
    require_variety(steps)
    quantized = [name for name, array in steps[0].outputs.items() if array.dtype.kind != "f"]
    return Case(path.name, "whole model", model, steps, quantized, peer.name, TOLERANCE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_file", type=Path)
    parser.add_argument("--model", nargs=2, type=Path, action="append", required=True, metavar=("TFLITE", "INPUT_NPY"))
    arguments = parser.parse_args()
    arguments.out_file.write_bytes(encode_cases([build_case(*pair) for pair in arguments.model]))
    print(f"Wrote {len(arguments.model)} cases to {arguments.out_file}.")


if __name__ == "__main__":
    main()
