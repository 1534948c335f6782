"""Searches for a change in one place that makes a nearly right Python function pass its tests.

Hundreds of such changes can be tested in the time that a model takes to write a line.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from bot.edit.change import Change
from bot.edit.imports import without_orphaned_imports
from bot.edit.mutations import variants_of
from bot.edit.scope import is_test_file
from bot.git.trees import edited_tree
from bot.syntax.source import parse
from bot.text import Splice, spliced
from bot.verify.behaviour import Behaviour
from bot.verify.judge import Judge, Verdict
from bot.verify.report import EXAMPLE
from bot.verify.runners.python import Driven
from bot.verify.tester import Run

MAX_VARIANTS, MOST_OFFERED = 500, 3
# Tests that make fewer different calls than this, or let more variants through, are too weak to choose one.
LEAST_CASES, MOST_PASSING = 3, 6
SURE_CASES = 6  # with fewer, the variants that pass must also behave alike


def repairs(judge: Judge, tree: str, outline: Change, near_miss: Change | None) -> Iterator[Change]:
    """Candidates that are worth the whole suite: from the code as it stands, and then from a failed candidate."""
    for start in filter(None, (outline if outline.task.asks_for_a_fix else None, near_miss)):
        yield from _passing(judge, judge.as_it_stands(tree, outline), start)[:MOST_OFFERED]


def _passing(judge: Judge, standing: Verdict, change: Change) -> list[Change]:
    """Variants of a change that pass the tests which run it, the likeliest first. `standing` is before any edit."""
    if not change.is_one_python_function or is_test_file(change.edits[0].path):
        return []
    edit, before = change.edits[0], standing.before
    source = parse(edit.path, edit.after or "")
    symbol = source.symbols[edit.probes[0]]
    failing = [test for test in (*before.red, *before.having("xfailed")) if not test.startswith(EXAMPLE)]
    if not failing or not all(isinstance(suite.runner, Driven) for suite in standing.checks.suites):
        return []
    variants = list(islice(variants_of(source, symbol), MAX_VARIANTS))
    own = judge.reaching(standing, change, failing)
    if not (variants := list(_screen(judge, standing, change, variants, own))):
        return []
    cases = _screen(judge, standing, change, variants, judge.running(standing.base, [edit], standing.checks, before))
    if len(cases) > MOST_PASSING or max(cases.values(), default=0) < LEAST_CASES:
        return []
    old = parse(edit.path, edit.before or "")
    texts = (spliced(source.lines, [Splice(symbol.line, symbol.end, [variant])]) for variant in cases)
    tidied = (without_orphaned_imports(old, parse(edit.path, text)) for text in texts)
    found = [replace(change, edits=(replace(edit, after=text),), docs_only=False) for text in tidied]
    return found if max(cases.values()) >= SURE_CASES or _agree(Behaviour(judge, standing), *found) else []


def _agree(behaviour: Behaviour, first: Change, *others: Change) -> bool:
    return all(behaviour.can_compare(first, other) and not behaviour.difference(first, other) for other in others)


def _screen(
    judge: Judge, standing: Verdict, change: Change, variants: Sequence[str], tests: Sequence[str]
) -> dict[str, int]:
    """The variants that pass some tests, each with the number of different calls that it got."""
    only = tuple(test for test in tests if not test.startswith(EXAMPLE))
    edited = edited_tree(judge.repo, standing.base, change.edits)
    if not only or not variants or not (tree := judge.instrumented(edited, change.edits[0], "bot_variants", "target")):
        return {}
    report = judge.tester.run(standing.checks, Run(tree, only, variants=tuple(variants)), standing.seconds)
    notes = [match for test in report.tests if (match := re.search(r"(?:^|/)variant (\d+) (\w+)$", test))]
    failed = {int(note[1]) for note in notes if note[2] == "failed"}
    cases = Counter(int(note[1]) for note in notes if int(note[1]) not in failed)
    return {} if report.problem else {variants[number]: cases[number] for number in sorted(cases)}
