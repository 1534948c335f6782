"""Compares the bot's token counts with the true ones: python -m bench.token_counts OLLAMA_URL LLAMA_CPP_URL FILE...

Both servers must have the same model. llama.cpp's /tokenize gives the true count.
"""

import statistics
import sys
from collections.abc import Callable
from pathlib import Path

from bot.core.settings import Settings
from bot.model.client import Model
from bot.model.tokens import bound_counter

SAMPLE_CHARACTERS = 6000


def main(ollama_url: str, llama_cpp_url: str, *files: str) -> None:
    truth = Model(Settings(url=llama_cpp_url)).server.count
    counters: dict[str, Callable[[str], int]] = {
        "served vocabulary": Model(Settings(url=ollama_url)).server.count,
        "built-in bound": bound_counter(),
    }
    texts = [text for file in files if (text := Path(file).read_text("utf-8", "replace")[:SAMPLE_CHARACTERS])]
    true_counts = [truth(text) for text in texts]
    for name, count in counters.items():
        ratios = [count(text) / true for text, true in zip(texts, true_counts, strict=True)]
        spread = f"least {min(ratios):.3f}, median {statistics.median(ratios):.3f}, most {max(ratios):.3f}"
        print(f"{name} over the true count, {len(texts)} files: {spread}")


if __name__ == "__main__":
    main(*sys.argv[1:])
