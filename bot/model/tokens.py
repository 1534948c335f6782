"""Token counts by tiktoken, without the network, that err upwards."""

import math
import string
from collections.abc import Sequence
from functools import cache

import tiktoken

# How GPT-2 splits text before merging, but with every digit alone. Newer models split less, and so need fewer tokens.
_SPLIT = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_QWEN_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_COMMON_PAIRS = (
    "in er re on at en te es se or st ti an le al ar de it co ur et ne nt me ro ed th he is ra ct ng as ut ta ri lo "
    "if ma el li to ch ce na un ou nd io ac pe ad ge ca ex pa pr am ul ic il ve fi ue id la fo ty ke ot om ai"
)
_LONGEST_RUN = 20_000  # tiktoken overflows its stack on much longer runs of one character


class TokenCounter:
    def __init__(self, ranks: dict[bytes, int], split: str, margin: float) -> None:
        for byte in range(256):  # a vocabulary may lack some single bytes, and tiktoken panics without them
            ranks.setdefault(bytes([byte]), 10_000_000 + byte)
        self._encoding = tiktoken.Encoding("bot", pat_str=split, mergeable_ranks=ranks, special_tokens={})
        self._margin = margin

    def __call__(self, text: str) -> int:
        pieces = (text[start : start + _LONGEST_RUN] for start in range(0, len(text), _LONGEST_RUN))
        return math.ceil(sum(len(self._encoding.encode_ordinary(piece)) for piece in pieces) * self._margin)


def served_counter(tokens: Sequence[str], pre_tokenizer: str) -> TokenCounter:
    """Counts with a byte-level BPE vocabulary, written as GGUF files hold it."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in visible]
    to_bytes = {256 + index: byte for index, byte in enumerate(hidden)}
    ranks = {token.translate(to_bytes).encode("latin-1", "replace"): rank for rank, token in enumerate(tokens)}
    if pre_tokenizer == "qwen2":
        return TokenCounter(ranks, _QWEN_SPLIT, 1.05)
    return TokenCounter(ranks, _SPLIT, 1.02 if pre_tokenizer == "smollm" else 1.15)


@cache
def bound_counter() -> TokenCounter:
    """For unknown vocabularies: bytes, and only those pairs of them that every real vocabulary merges too."""
    merges = ["  ", "    ", *_COMMON_PAIRS.split(), *(" " + letter for letter in string.ascii_letters)]
    return TokenCounter({merge.encode(): rank for rank, merge in enumerate(merges)}, _SPLIT, 1.0)
