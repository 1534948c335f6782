"""Ranks the functions that may be why some tests fail."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.core.paths import is_test_file
from bot.git.recency import lines_changed, recent_commits
from bot.git.trees import changed_paths
from bot.index.definitions import Definition, Index
from bot.index.terms import terms_of
from bot.languages.report import Report, short_name
from bot.verify.frames import Frames
from bot.verify.trace import Line

RECENT_COMMITS = 5
SWEEPING_CHANGE = 30  # files; a commit with more says little about any of them
# What each sign counts, and how the ranking puts it. Each sign is between 0 and 1.
SIGNS = {
    "spectrum": (1.0, "few passing tests run its lines"),
    "reached": (1.0, ""),  # what stands in for the spectrum where there is no trace
    "recent": (0.8, "changed lately"),
    "words": (0.5, "named like the test"),
    "size": (0.25, ""),
    "crash": (0.2, "the error arises in it"),
    "frame": (0.2, "in the traceback"),
    "called": (0.15, "the test calls it"),
}
_CALL = re.compile(r"([\w$]+)!?\s*\(")


@dataclass(frozen=True)
class Suspect:
    path: str
    line: int
    function: Definition | None  # None for a statement outside any
    signs: Mapping[str, float]

    @property
    def score(self) -> float:
        return sum(SIGNS[sign][0] * strength for sign, strength in self.signs.items())

    def __str__(self) -> str:
        reasons = [SIGNS[sign][1] for sign, strength in self.signs.items() if strength >= 0.5 and SIGNS[sign][1]]
        label = self.function.label if self.function else f"{self.path}:{self.line}"
        return f"{label}: {', '.join(reasons) or 'the test runs it'}"


class Ranker:
    def __init__(self, index: Index, report: Report, traces: Mapping[str, Sequence[Line]], red: Sequence[str]) -> None:
        self._report = report
        self._traces = traces
        self._frames = Frames(index.all_code_files)
        reached = {path for test in red for path, _ in (*traces.get(test, ()), *self.frames(test))}
        self._index = index.near([*red, *reached], including=reached)
        self._passing = Counter(line for test, lines in traces.items() if report.passed(test) for line in set(lines))
        self._owners: dict[str, dict[int, Definition]] = defaultdict(dict)
        for definition in self._index.definitions:  # inner ones come later
            if definition.kind == "function":
                lines = range(definition.line, definition.last + 1)
                self._owners[definition.path].update(dict.fromkeys(lines, definition))

    def frames(self, test: str) -> list[Line]:
        return self._frames.of(self._report.tests[test].detail, near=test)

    def function_at(self, place: Line) -> Definition | None:
        return self._owners[place[0]].get(place[1])

    def is_test_code(self, place: Line) -> bool:
        """Rust keeps tests beside the code, in a module of their own."""
        function = self.function_at(place)
        if not function or is_test_file(place[0]) or not place[0].endswith(".rs"):
            return is_test_file(place[0])
        attributes = self._index.source(place[0]).span(function.first - 1, function.line)
        return bool(re.match(r"tests?\.", function.key) or re.search(r"#\[[\w:]*test\b", attributes))

    def rank(self, tests: Sequence[str]) -> list[Suspect]:
        """The likeliest first. Tests and their fixtures are never among them."""
        signs: dict[Definition, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        failing = Counter(line for test in tests for line in set(self._traces.get(test, ())))
        for line, count in failing.items():
            if function := self.function_at(line):  # Ochiai's measure
                share = count / math.sqrt(len(tests) * (count + self._passing[line]))
                signs[function]["spectrum"] = max(signs[function]["spectrum"], share)
                signs[function]["size"] = min(1, signs[function]["size"] + 0.05)
        for test in tests:
            for (function, sign), strength in self._signs_of(test).items():
                if not failing or function in signs or sign in ("frame", "crash"):
                    signs[function][sign] += strength / len(tests)
        for function, strength in self._recent.items():
            if function in signs or not failing:
                signs[function]["recent"] = strength * (1 if function in signs else 0.25)
        own = {f: found for f, found in signs.items() if not self.is_test_code((f.path, f.line))}
        for function, strength in self._likeness(tests, list(own)):
            own[function]["words"] = strength
        rarest = max((found["spectrum"] for found in own.values()), default=0) or 1
        for found in own.values():
            found["spectrum"] /= rarest
        suspects = [Suspect(function.path, function.line, function, dict(found)) for function, found in own.items()]
        innermost = next((frame for frame in self.frames(tests[0]) if not self.is_test_code(frame)), None)
        if innermost and not self.function_at(innermost):  # the module fails as it loads
            suspects.append(Suspect(*innermost, None, {"frame": 1, "spectrum": 1}))
        return sorted(suspects, key=lambda suspect: -suspect.score)

    def _signs_of(self, test: str) -> dict[tuple[Definition, str], float]:
        frames, found = self.frames(test), dict[tuple[Definition, str], float]()
        own = dict.fromkeys(self.function_at(frame) for frame in frames if not self.is_test_code(frame))
        found |= {(function, "frame"): 1 / depth for depth, function in enumerate(own, 1) if function}
        found |= {(function, "crash"): 1 for function in map(self.function_at, frames[:1]) if function}
        called = self._called(self._code_of(test, frames))
        if test not in self._traces:
            deeper = [callee for function in called for callee in self._called(self._code(function))]
            found |= {(d, "reached"): 0.25 for d in deeper} | {(d, "reached"): 0.4 for d in called}
            found |= {(function, "reached"): 1 / depth for depth, function in enumerate(own, 1) if function}
        return found | {(function, "called"): 1 for function in called}

    def _code_of(self, test: str, frames: Sequence[Line]) -> str:
        """The test's own code, as far as it ran."""
        frame = next((frame for frame in reversed(frames) if self.is_test_code(frame)), None)
        if not frame:
            named = [d for d in self._index.named(short_name(test)) if self.is_test_code((d.path, d.line))]
            return "".join(map(self._code, named[:1]))
        function = self.function_at(frame)
        return self._index.source(frame[0]).span(function.line if function else max(0, frame[1] - 3), frame[1])

    def _code(self, function: Definition) -> str:
        return self._index.source(function.path).span(function.line, function.last)

    def _called(self, code: str) -> list[Definition]:
        return [d for name in set(_CALL.findall(code)) for d in self._index.named(name)[:5] if d.kind == "function"]

    def _likeness(self, tests: Sequence[str], functions: Sequence[Definition]) -> Iterator[tuple[Definition, float]]:
        """How many of the words in the tests' names each function has. Rare words count more, and so does its name."""
        asked = {term for test in tests[:10] for term in terms_of(re.sub(r"\[.*|\.\w+::", " ", test))} - {"test"}
        named = {function: set(terms_of(function.qualified)) & asked for function in functions}
        inside = {function: named[function].union(function.terms.split()) & asked for function in functions}
        counts = Counter(term for terms in inside.values() for term in terms)
        weights = {term: math.log(1 + len(functions) / count) for term, count in counts.items()}
        scores = {f: sum(weights[term] for term in [*named[f], *inside[f]]) for f in functions}
        best = max(scores.values(), default=0) or 1
        return ((function, score / best) for function, score in scores.items())

    @cached_property
    def _recent(self) -> dict[Definition, float]:
        """Uncommitted work counts most, then each commit half as much as the next."""
        repo, tree, found = self._index.repo, self._index.tree, dict[Definition, float]()
        newer, strength = tree, 1.0
        for commit in recent_commits(repo, RECENT_COMMITS):
            paths, newer = changed_paths(repo, commit, newer), commit
            for path in paths if len(paths) <= SWEEPING_CHANGE else ():
                lines = lines_changed(repo, commit, tree, path) if path in self._owners else ()
                for function in filter(None, (self.function_at((path, line)) for line in lines)):
                    found.setdefault(function, strength)
            strength /= 2 if paths else 1
        return found
