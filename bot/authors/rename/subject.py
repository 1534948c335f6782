"""What a rename is about."""

from dataclasses import dataclass

from bot.index.definitions import Definition, Index


@dataclass(frozen=True)
class Subject:
    index: Index
    old: str
    new: str
    definitions: tuple[Definition, ...]  # the one that was named comes first
    related_classes: frozenset[str]  # the classes that have it as a member, inherited or not; none for a free symbol

    @property
    def home(self) -> Definition:
        return self.definitions[0]
