"""The goals that leave what code does alone: type hints and documentation."""

import builtins
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from bot.core.change import Change
from bot.core.text import changes, indentation, listing, one_line, split, words
from bot.edit.replay import edit_sources
from bot.languages.base import Language
from bot.languages.checker import Checker
from bot.languages.source import Source
from bot.verify.comparison import Comparison
from bot.verify.findings import new_findings
from bot.verify.goals.base import Answer, Goal, Met, Unknown, Unmet
from bot.verify.inspection import Check, ToolFailed

_PARAMETER = re.compile(r"(?m)(?::param (?:\S+ )??|@param\s+(?:\{.*?\}\s*)?\[?)\**([\w$]+)(?=:|[\s\].=]|$)")
_SECTION = re.compile(r"(?m)^(\s*)(?:Args|Arguments|Parameters|Params):?\n(?:\s*-+\n)?((?:(?!\1\w+:?\n).*\S.*\n)*)")
_ENTRY = re.compile(r"(?m)^[\s*-]*`?(\w+)`?\s*(?:\(.*?\))?\s*(?::| -+ )")
_CODE_WORD = re.compile(r"(?<=`)[A-Za-z_]\w*(?=(?:\(\))?`)|\b[a-z]+_[a-z_]+\b")
_EXCEPTION = re.compile(r"\b[A-Z]\w*(?:Error|Exception)\b|(?<=@throws \{)\w+")


class Annotate(Goal):
    """Only annotations and their imports differ, and the project's type checker reports nothing new."""

    def trimmed(self, comparison: Comparison, change: Change) -> Change:
        """The old body goes under the new signature."""
        edits = []
        for edit in change.edits:
            old, new = edit_sources(edit)
            for key in edit.probes:
                if key in old.symbols and old.essence != new.essence:
                    then, now = old.symbols[key], new.symbols[key]
                    body = old.data[old.header_end(then) : old.offset(then.end)].decode()
                    new = new.with_text(new.replaced(new.header_end(now), new.offset(now.end), body))
            edits.append(replace(edit, after=new.text))
        return replace(change, edits=tuple(edits))

    def check(self, comparison: Comparison, change: Change) -> Answer:
        for edit in change.edits:
            old, new = edit_sources(edit)
            if not new.language or "@annotation" not in new.language.query:
                return Unknown(change, "type hints are checked only in Python and TypeScript", is_final=True)
            if old.essence != new.essence:
                return Unmet("the edit changes more than type hints")
            if len(new.nodes("annotation")) <= len(old.nodes("annotation")):
                return Unmet("the edit adds no type hint")
            if check := self._type_check(edit.path, new.language):
                try:
                    errors = new_findings(
                        *(self.inspector.findings([check], t) for t in (comparison.base, comparison.tree))
                    )
                except ToolFailed as failure:
                    return Unknown(change, str(failure), is_final=True)
                if errors:
                    return Unmet(f"the type checker objects: {one_line(errors[0].message, 200)}")
        return Met(change)

    def _type_check(self, path: str, language: Language) -> Check | None:
        """A configured type checker sees every edit. One that is merely installed sees these."""
        folder = self.comparer.project.folder_of(path)
        if not (command := language.type_checker(self.comparer.project.package(folder))):
            return None
        return Check(folder, Checker(command.split()[0]), command.format(shlex.quote(f"./{path.removeprefix(folder)}")))


class Document(Goal):
    """The code is unchanged, and each parameter, exception and name that the new text mentions is real."""

    def check(self, comparison: Comparison, change: Change) -> Answer:
        if not change.docs_only:
            return Unmet("the edit changes code, and the task asks only for documentation")
        for edit in change.edits:
            old, new = edit_sources(edit)
            text = "".join(line for splice in changes(old.lines, new.lines) for line in splice.lines)
            if not text.strip():
                return Unmet("the edit adds no documentation")
            if old.language and (invented := self._invented(comparison, change, old, edit.probes, text)):
                return Unmet(f"the documentation mentions {listing(invented)}, which the code does not have")
        return Met(change)

    def _invented(
        self, comparison: Comparison, change: Change, old: Source, keys: Sequence[str], text: str
    ) -> list[str]:
        assert old.language
        symbols = [old.symbols[key] for key in keys]
        signatures = words(" ".join(map(old.header, symbols)) or old.text)
        listed = [name for _, section in _SECTION.findall(text) for name in _entries(section)]
        invented = {*_PARAMETER.findall(text), *listed} - signatures - {"None"}
        known = words(f"{old.text} {change.task.text} {old.language.builtins} true false null undefined")
        invented |= set(_CODE_WORD.findall(text)) - known - set(dir(builtins))
        used = words(" ".join(map(old.code, symbols)) or old.text)
        used |= words(" ".join(old.code(s) for s in old.symbols.values() if s.name in used and s.kind == "function"))
        if exceptions := set(_EXCEPTION.findall(text)) - used:  # one may still come from an operator or a library
            exceptions -= {pair.after.raised for pair in self.observer.behaviour(comparison, change).pairs.values()}
        return sorted(invented | exceptions)


def _entries(section: str) -> list[str]:
    """The names in a list of parameters. Lines that are indented further go on with a description."""
    lines = split(section)
    return [name for line in lines if indentation(line) == indentation(lines[0]) for name in _ENTRY.findall(line)]
