"""Tells a reply's answer from its reasoning, while both are still coming."""

import re

_NAME = r"(?:[\w-]+[:|])?(?:think(?:ing)?|thoughts?|reasoning)"
# The tags of each family: <think>, [THINK], ◁think▷, <|START_THINKING|>, and the channels of Gemma and gpt-oss.
_OPENER = re.compile(
    rf"\s*(?:[<[◁]\|?(?:start_|begin_of_)?{_NAME}\|?[>\]▷]|<\|channel>(?:thought)?|<\|channel\|>analysis)",
    re.IGNORECASE,
)
_CLOSER = re.compile(
    rf"(?<![`\"'])(?:[<[◁](?:/|\|end_(?:of_)?){_NAME}\|?[>\]▷]|<channel\|>"
    r"|(?:<\|end\|><\|start\|>assistant)?<\|channel\|>final<\|message\|>)",
    re.IGNORECASE,
)
_PROSE = re.compile(r"\n*\**(?:[^\W\d_a-z]|(?:[a-z']+,? ){4})")
_SENTENCE = re.compile(r"\n*\**[^\W\d_a-z][a-z']*,? ")
_END_OF_TURN = re.compile(r"<\|(?:im_end|endoftext|eot_id|end|return)\|>\s*\Z")


class Transcript:
    """A reply so far. Each piece that a server sends counts as one token.

    Some chat templates write the opening tag themselves. Their reasoning looks like any prose until its closing tag
    comes, so a reply that opens with prose is in doubt, unless the model is known to answer at once.
    """

    def __init__(self, prompt: str, *, answers_at_once: bool, is_amid_code: bool = False) -> None:
        self.reasoning = ""
        self.tokens = self.reasoning_tokens = 0
        self.rest = ""  # what follows the reasoning that has ended
        self._prompt = prompt
        self._prose = _SENTENCE if is_amid_code else _PROSE
        self._may_reason_unmarked = not answers_at_once

    def add(self, text: str, reasoning: str = "") -> None:
        self.tokens += 1
        if reasoning:
            self._end_reasoning(self.reasoning + reasoning, self.rest)
        self.rest = (self.rest + text).replace("\r\n", "\n")
        while closer := self._closer():
            self._end_reasoning(self.reasoning + self.rest[: closer.end()], self.rest[closer.end() :])

    def _end_reasoning(self, reasoning: str, rest: str) -> None:
        self.reasoning, self.rest, self.reasoning_tokens = reasoning, rest, self.tokens
        self._may_reason_unmarked = False

    def _closer(self) -> re.Match[str] | None:
        """A tag can also be part of the code, or of an answer about it."""
        for match in _CLOSER.finditer(self.rest):
            before = self.rest[: match.start()]
            is_quoted = match[0] in self._prompt
            begins_line = not before.rpartition("\n")[2]
            if _OPENER.match(before) or (begins_line and not (is_quoted and self.reasoning)):
                return match
            if not is_quoted and _PROSE.match(before):
                return match
        return None

    @property
    def is_reasoning(self) -> bool:
        return bool(_OPENER.match(self.rest) or (self.reasoning and not self.rest.strip()))

    @property
    def is_in_doubt(self) -> bool:
        return self._may_reason_unmarked and bool(self._prose.match(self.rest))

    @property
    def answer(self) -> str:
        text = "" if self.is_reasoning else _END_OF_TURN.sub("", self.rest)
        return text.lstrip("\n") if self.reasoning else text
