"""Records a decoder's logits on onnxruntime: `logits.py FOLDER MODEL FLOAT32_MODEL STEPS`.

STEPS is JSON: for each step, the number of tokens of the text that it adds to each row. Shorter rows are padded on the
right. The folder gets steps.json, and for each step a file of float32 with the logits of all but the padding.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from tokenizers import Tokenizer

from answers import open_session, run_session

TEXT = (
    "The lighthouse stood on a narrow strip of rock, two miles from the nearest village. Every evening its keeper "
    "climbed the 114 steps to the lamp, wound the clockwork that turned the lens, and wrote the state of the sea in a "
    "green book. In winter the supply boat came only once a month, so he grew onions and potatoes behind a low wall, "
    "and learned to mend whatever broke. When the light was finally made automatic, he moved to the mainland, where he "
    "complained that the nights were far too dark and much too quiet for anyone to sleep."
)

Step = dict[str, list[list[int]]]


def make_steps(tokens: Sequence[int], counts: Sequence[Sequence[int]]) -> Iterator[Step]:
    masks: list[list[int]] = [[] for _ in counts[0]]
    for step in counts:
        ids = []
        for row, count in enumerate(step):
            # Each row starts at another place in the text.
            start, padding = 5 * row + sum(masks[row]), [0] * (max(step) - count)
            ids.append([tokens[(start + index) % len(tokens)] for index in range(count)] + padding)
            masks[row] = masks[row] + [1] * count + padding
        yield {"input_ids": ids, "attention_mask": list(masks)}


def run_steps(model: onnx.ModelProto, steps: Sequence[Step]) -> list[np.ndarray]:
    session = open_session(model.SerializeToString())
    ports = {port.name: port for port in session.get_inputs()}
    batch = len(steps[0]["input_ids"])
    past = {
        name: np.zeros((batch, port.shape[1], 0, port.shape[3]), np.float16 if "16" in port.type else np.float32)
        for name, port in ports.items()
        if name.startswith("past")
    }
    logits = []
    for step in steps:
        ids, mask = np.int64(step["input_ids"]), np.int64(step["attention_mask"])
        new = np.s_[:, -ids.shape[1] :]
        feeds = {"input_ids": ids, "attention_mask": mask, "position_ids": (mask.cumsum(1) - 1)[new], **past}
        outputs = run_session(session, {name: feeds[name] for name in ports})
        past = {name: outputs[name.replace("past_key_values", "present")] for name in past}
        logits.append(np.float32(outputs["logits"][mask[new] == 1]))
    return logits


def unrounded(model: onnx.ModelProto, float32_model: str) -> onnx.ModelProto | None:
    """The same weights with every activation in float32, if the model rounds any."""
    if any(weight.data_type == onnx.TensorProto.FLOAT16 for weight in model.graph.initializer):
        return onnx.load(float32_model)
    levels = [each for node in model.graph.node for each in node.attribute if each.name == "accuracy_level"]
    if all(level.i <= 1 for level in levels):
        return None
    for level in levels:
        level.i = 1
    return model


def main(folder: Path, path: Path, float32_model: str, counts: Sequence[Sequence[int]]) -> None:
    tokens = Tokenizer.from_file(str(path.parents[1] / "tokenizer.json")).encode(TEXT).ids
    steps = list(make_steps(tokens, counts))
    model = onnx.load(path)
    logits = run_steps(model, steps)
    other = unrounded(model, float32_model)
    exact = run_steps(other, steps) if other else logits
    folder.mkdir(parents=True, exist_ok=True)
    for index, (step, answer, exact_answer) in enumerate(zip(steps, logits, exact, strict=True)):
        answer.tofile(folder / f"{index}.f32")
        errors = np.float64(answer) - exact_answer
        step["spread"] = {"worst": np.abs(errors).max(), "rms": np.sqrt(np.mean(errors**2))}
    (folder / "steps.json").write_text(json.dumps(steps, allow_nan=False))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], json.loads(sys.argv[4]))
