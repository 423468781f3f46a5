"""What a token head makes of inputs that it cannot read at once, with the windows that Python's tokenizer gives."""

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

NEWS = [
    "Angela Merkel visited Paris.",
    "The cat of Maria Silva slept in Berlin, near the offices of Siemens.",
    "Nobody at the United Nations had heard of Kenji Sato from Osaka!",
]


def long_inputs(tokenizer: PreTrainedTokenizerBase, limit: int) -> list[str | list[str]]:
    """Texts that just fit and just do not, one of several windows, and pairs with the long one on either side."""
    text, count = "", 0
    while len(tokenizer.tokenize(text)) < 2.5 * limit:
        text += f"{NEWS[count % len(NEWS)]} {count} "
        count += 1
    return [*("the " * (limit - spare) for spare in [2, 1]), text, ["the cat", text], [text, "in Berlin"]]


def tag(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, limit: int, text: str | list[str]) -> dict:
    """Each token takes its logits from the first of the windows in which it is furthest from a cut."""
    whole = tokenizer([text])
    owners = whole.sequence_ids(0)
    places = [[place for place, owner in enumerate(owners) if owner == side] for side in [0, 1]]
    longer = int(len(places[1]) > len(places[0]))
    size = limit - (len(owners) - len(places[longer]))
    windows = tokenizer(
        [text],
        truncation=["only_first", "only_second"][longer],
        max_length=limit,
        stride=size // 4,
        return_overflowing_tokens=True,
    )
    best = {}
    for index in range(len(windows.input_ids)):
        inputs = {name: torch.tensor([windows[name][index]]) for name in tokenizer.model_input_names}
        logits = model(**inputs).logits[0]
        for side in [0, 1]:
            rows = [row for row, owner in enumerate(windows.sequence_ids(index)) if owner == side]
            start = index * (size - size // 4) if side == longer else 0
            for offset, row in enumerate(rows):
                place = places[side][start + offset]
                assert windows.input_ids[index][row] == whole.input_ids[0][place]
                context = min(offset, size - 1 - offset) if side == longer else 0
                if place not in best or context > best[place][0]:
                    best[place] = (context, logits[row])
    indices = sorted(places[0] + places[1])
    return {
        "input": text,
        "indices": indices,
        "tokens": tokenizer.convert_ids_to_tokens([whole.input_ids[0][place] for place in indices]),
        "logits": torch.stack([best[place][1] for place in indices]) if indices else torch.zeros(0),
    }
