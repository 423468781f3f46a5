"""The entities that transformers' pipeline finds, with each word labelled by its first token."""

import torch
import transformers
from transformers import PreTrainedModel, PreTrainedTokenizerBase
from transformers.pipelines import AggregationStrategy

from offsets import in_units
from windows import NEWS, long_inputs, tag

# Unless the vocabulary marks words, the pipeline looks for a space before each token. So these have no punctuation, and
# no word whose first token is a space alone.
PLAIN = ["the cats in Berlin take the train", "the  Berliners invite ten tourists into the cathedral", ""]
PUNCTUATED = [*NEWS, "😍 Jean-Luc O'Neill (of Düsseldorf's Rheinmetall) flew to 北京,\r\nand then to New\nYork."]


def entities(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, limit: int) -> list[list]:
    """The pipeline groups each window of a long text apart. Here it groups the labels that `tag` chooses among them."""
    pipeline = transformers.pipeline("ner", model, tokenizer=tokenizer, aggregation_strategy="first")

    def in_windows(text: str) -> list[dict]:
        whole = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        scores = torch.softmax(tag(model, tokenizer, limit, text)["logits"], -1).numpy()
        unmarked, first = [0] * len(scores), AggregationStrategy.FIRST
        tokens = pipeline.gather_pre_entities(text, whole.input_ids, scores, whole.offset_mapping, unmarked, first)
        return [entity for entity in pipeline.aggregate(tokens, first) if entity["entity_group"] != "O"]

    def describe(text: str) -> list[dict]:
        found = in_windows(text) if len(tokenizer(text).input_ids) > limit else pipeline([text])[0]
        units = in_units(text)
        return [
            {"label": each["entity_group"], "score": float(each["score"]), "text": text[each["start"] : each["end"]]}
            | {"start": units[each["start"]], "end": units[each["end"]]}
            for each in found
        ]

    marks_words = getattr(tokenizer.backend_tokenizer.model, "continuing_subword_prefix", None)
    texts = [*PLAIN, *PUNCTUATED, long_inputs(tokenizer, limit)[2]] if marks_words else [*PLAIN, f"{PLAIN[0]} " * limit]
    return [[text, describe(text)] for text in texts]
