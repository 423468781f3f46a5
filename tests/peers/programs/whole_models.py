"""
Writes cases for models that LiteRT cannot run by itself: those with MediaPipe's operators, or with a BATCH_MATMUL of
int16 by int8; and for a keyword spotter behind its audio front end.
The file holds the models, so it must not be committed unless they may be.
"""

import argparse
from pathlib import Path

import numpy as np

from case_file import Case, Step, encode_cases
from programs.builder import answer, require_variety
from programs.graph import Run
from programs.peers import LiteRt, Micro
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


def build_audio_cases(front_path: Path, spotter_path: Path) -> list[Case]:
    """A second of a rising tone in noise. What TFLite Micro's front end makes of it is the spotter's input."""
    time = np.arange(16000) / 16000
    noise = np.random.default_rng(0).normal(0, 200, time.size)
    samples = (9000 * np.sin(np.pi * time) ** 4 * np.sin(2 * np.pi * (300 + 1200 * time) * time) + noise).astype(
        np.int16
    )
    frames = np.lib.stride_tricks.sliding_window_view(samples, 480)[::320]
    front, spotter = front_path.read_bytes(), spotter_path.read_bytes()
    heard = answer(Micro, front, [Run({"serving_default_audio_frame:0": frame[None]}) for frame in frames])
    # TFLite Micro goes by the tensors' names, and Tensorlane by the signature's.
    heard = [
        Step({"audio_frame": a}, outputs={"output_0": b})
        for s in heard
        for a in s.inputs.values()
        for b in s.outputs.values()
    ]
    features = np.concatenate([output for step in heard for output in step.outputs.values()])
    spotted = answer(LiteRt, spotter, [Run({"Reshape_1": features[None]})])
    return [
        Case(front_path.name, "whole model", front, heard, [], Micro.name),
        Case(spotter_path.name, "whole model", spotter, spotted, list(spotted[0].outputs), "LiteRT"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_file", type=Path)
    parser.add_argument("--model", nargs=2, type=Path, action="append", required=True, metavar=("TFLITE", "INPUT_NPY"))
    parser.add_argument("--audio", nargs=2, type=Path, metavar=("FRONT_END", "SPOTTER"))
    arguments = parser.parse_args()
    cases = [build_case(*pair) for pair in arguments.model]
    cases += build_audio_cases(*arguments.audio) if arguments.audio else []
    arguments.out_file.write_bytes(encode_cases(cases))
    print(f"Wrote {len(cases)} cases to {arguments.out_file}.")


if __name__ == "__main__":
    main()
