"""resave.py FOLDER TARGET [FOLDER TARGET]...: saves each embedder or reranker again, with today's libraries."""

import sys
from pathlib import Path

import transformers
from sentence_transformers import CrossEncoder, SentenceTransformer


def resave(folder: str, target: str) -> None:
    if Path(folder, "modules.json").exists():
        model = SentenceTransformer(folder, truncate_dim=100)
    else:
        model = CrossEncoder(folder, prompts={"query": "Question: "}, default_prompt_name="query")
    model.save(target, create_model_card=False)


if __name__ == "__main__":
    transformers.logging.disable_progress_bar()
    for source, copy in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        resave(source, copy)
