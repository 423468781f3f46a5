"""generate.py TRIALS FOLDER: asks onert, and writes all the cases, the committed ones, and the files to refuse."""

import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np
from circle_schema import circle
from onert import infer

from case_file import Case, Step, encode_cases
from refused import refused
from trial import Trial


def ask_onert(model: bytes, inputs: list[np.ndarray]) -> list[np.ndarray]:
    with tempfile.NamedTemporaryFile(suffix=".circle") as file:
        Path(file.name).write_bytes(model)
        session = infer.session(file.name)
        return [np.array(output) for output in session.infer(inputs)]


def to_case(trial: Trial) -> Case:
    graph = circle.Model.ModelT.InitFromPackedBuf(trial.model).subgraphs[0]

    def named(indices: np.ndarray, arrays: list[np.ndarray]) -> dict[str, np.ndarray]:
        return {graph.tensors[index].name.decode(): array for index, array in zip(indices, arrays, strict=True)}

    steps = []
    for inputs, outputs in trial.runs:
        expected = ask_onert(trial.model, inputs) if trial.onert else outputs
        for ours, theirs in zip(outputs, expected, strict=True) if trial.onert else []:
            np.testing.assert_allclose(theirs, ours, 0, 1e-5 * np.abs(ours).max(), err_msg=trial.name, strict=True)
        steps.append(Step(named(graph.inputs, inputs), named(graph.outputs, expected)))
    tensors = [graph.tensors[index] for index in graph.outputs]
    quantized = [each.name.decode() for each in tensors if each.quantization and each.quantization.scale is not None]
    return Case(trial.name, "Circle", trial.model, steps, quantized, "onert" if trial.onert else "PyTorch")


def main() -> None:
    trials, folder = pickle.loads(Path(sys.argv[1]).read_bytes()), Path(sys.argv[2])
    cases = [to_case(trial) for trial in trials]
    files = {
        "circle-all": cases,
        "circle": [case for case, trial in zip(cases, trials, strict=True) if trial.committed],
        "circle-refused": [Case(name, "Circle", model, [], [], "circle-schema") for name, model in refused()],
    }
    for name, contents in files.items():
        (folder / f"{name}.json.gz").write_bytes(encode_cases(contents))
    print(f"{len(cases)} Circle cases, of which onert answered {sum(trial.onert for trial in trials)}.")


if __name__ == "__main__":
    main()
