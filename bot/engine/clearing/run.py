"""Tries each finding's safe fix, then its unsafe one, then the model. What holds is tested and delivered together."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from bot.authors.base import Draft
from bot.authors.lines import LineWriter
from bot.authors.wrapping import is_too_long, rewrapped
from bot.core.errors import BotError, OutOfTime, Rejected
from bot.core.outcome import Attempt, Outcome, Usage
from bot.core.paths import is_test_file
from bot.edit.diff import text_diff
from bot.edit.fixes import replacements_between
from bot.engine.clearing.batch import Batch
from bot.engine.clearing.series import Series
from bot.engine.clearing.steps import Fix, Rule, Step, by_rule, task_for
from bot.engine.delivery import Destination
from bot.engine.session import Session
from bot.index.files import source_in
from bot.languages.checker import Finding
from bot.verify.goals.base import Answer, Unknown
from bot.verify.goals.clear import Clear
from bot.verify.inspection import Check

MODEL_ATTEMPTS = 3
AT_A_TIME = 3  # different lines
BATCH_SECONDS = 45  # of the model's work, after which what it has done is delivered


@dataclass
class _Story:
    """What was tried for one rule in one file."""

    attempts: list[Attempt] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    reason: str = ""
    held: Step | None = None  # fixes that clear their findings, and may or may not keep behaviour


class Clearing:
    def __init__(
        self, session: Session, destination: Destination, checks: Sequence[Check], is_wanted: Callable[[Finding], bool]
    ) -> None:
        self._session = session
        self._destination = destination
        self._checks = checks
        self._is_wanted = is_wanted
        self._goal = Clear(session.verifier)
        self._series = Series(session, destination, checks)
        self._writer = LineWriter(session.model)
        self._stories: dict[Rule, _Story] = {}
        self._refused: set[object] = set()  # the kinds of finding whose fixes were no good
        self._mark = time.monotonic()
        self._open = self._batch()  # the fixes that are not delivered yet

    def run(self) -> list[Finding]:
        """Returns the findings that are left."""
        batch = self._open
        if not any(map(self._is_wanted, batch.findings)):
            return []
        self._session.progress.status("trying the tools' own fixes")
        batch.add_safe_fixes(self._is_open)
        batch = self._next(batch)  # the other fixes are judged by tests, which a safe one may yet break
        batch.add([*(Fix(f, f.fix) for f in self._wanted(batch) if f.fix and not f.is_safe), *self._wraps(batch)])
        self._open = self._next(batch)
        try:
            self._ask_model()
        except OutOfTime:
            raise
        except BotError:
            if not self._series.is_stuck:
                self._deliver(self._open)
            raise
        self._deliver(self._open)
        left = [finding for finding in self._wanted(self._batch()) if not self._series.holds(finding)]
        outcomes = [self._leftover(rule, found) for rule, found in by_rule(left).items() if rule in self._stories]
        self._session.record(*outcomes)
        return self._wanted(self._batch())

    def _batch(self) -> Batch:
        inspector = self._session.verifier.inspector
        return Batch(self._session.repo, inspector, self._checks, self._destination.tree, self._judge)

    def _next(self, batch: Batch) -> Batch:
        """Delivers a batch and begins another, unless it must wait for the rest."""
        if self._series.needs_all_at_once(batch):
            return batch
        self._deliver(batch)
        return self._batch()

    def _wanted(self, batch: Batch) -> list[Finding]:
        return list(filter(self._is_wanted, batch.findings))

    def _is_open(self, finding: Finding) -> bool:
        """Whether its safe fix is still to be tried."""
        return self._is_wanted(finding) and not self._series.holds(finding) and finding.kind not in self._refused

    def _story(self, finding: Finding) -> _Story:
        return self._stories.setdefault((finding.path, finding.label), _Story())

    def _wraps(self, batch: Batch) -> Iterator[Fix]:
        inspector, long = self._session.verifier.inspector, [f for f in self._wanted(batch) if is_too_long(f)]
        for (path, _), findings in by_rule([finding for finding in long if not finding.fix]).items():
            source, formatted = source_in(self._session.repo, batch.tree, path), ""
            if found := inspector.formatter(path):
                tool = found[0] if found[1] else replace(found[0], command=f"{found[0].command} {found[0].gently}")
                formatted = inspector.formatted(tool, [path], batch.tree).get(path, "")
            yield from (Fix(f, parts) for f in findings if (parts := rewrapped(source, f, formatted)))

    def _judge(self, tree: str, fix: Fix) -> Answer:
        self._session.progress.status(f"checking a fix in {fix.finding.path}")
        step = Step.of([fix], source_in(self._session.repo, tree, fix.finding.path).text)
        answer = self._goal.check(replace(self._series.standing(step.change), base=tree), step.change)
        if isinstance(answer, Unknown):
            story = self._story(fix.finding)
            story.held, story.reason = step.after_step(story.held), answer.reason
        return answer

    def _ask_model(self) -> None:
        batch, started = self._open, time.monotonic()
        groups = by_rule([finding for finding in self._wanted(batch) if not finding.is_safe])
        rules = sorted(groups, key=lambda rule: (is_test_file(rule[0]), len(groups[rule])))
        if not rules or not self._has_model():
            return
        for rule in islice((rule for rule in rules if not self._series.is_stuck), self._session.settings.max_tasks):
            self._session.progress.begin(task_for(groups[rule]))
            if reason := self._series.obstacle(rule[0]):
                self._story(groups[rule][0]).reason = reason
                continue
            self._ask_about(batch, rule)
            if time.monotonic() - started > BATCH_SECONDS + 5 * self._series.seconds:
                batch = self._open = self._next(batch)
                started = time.monotonic()

    def _has_model(self) -> bool:
        try:
            return bool(self._session.model.info)
        except OutOfTime:
            raise
        except BotError as error:
            self._session.progress.note(f"the rest needs a model: {error}. {error.hint}")
            return False

    def _ask_about(self, batch: Batch, rule: Rule) -> None:
        """A few findings at a time. A model that clears none of those is not asked about the rest."""

        def open_findings() -> list[Finding]:
            held = self._stories[rule].held if rule in self._stories else None
            settled = {(finding.kind, finding.code) for finding in held.findings} if held else set()
            return [f for f in by_rule(self._wanted(batch)).get(rule, ()) if (f.kind, f.code) not in settled]

        asked: set[str] = set()
        while lines := set(list(dict.fromkeys(f.code for f in open_findings() if f.code not in asked))[:AT_A_TIME]):
            asked, count = asked | lines, len(open_findings())
            for attempt in range(min(MODEL_ATTEMPTS, self._session.settings.attempts)):
                self._attempt(batch, [finding for finding in open_findings() if finding.code in lines], attempt)
            if len(open_findings()) >= count:
                return

    def _attempt(self, batch: Batch, findings: Sequence[Finding], attempt: int) -> None:
        session, drafts = self._session, dict[Fix, Draft]()
        session.progress.attempt(attempt + 1, min(MODEL_ATTEMPTS, session.settings.attempts))
        for number, finding in enumerate(findings, 1):
            session.progress.status(f"writing, {number} of {len(findings)}")
            source, draft = source_in(session.repo, batch.tree, finding.path), Draft()
            try:
                text = self._writer.write(source, finding, attempt, draft)
                draft.diff = text_diff(source.path, source.text, text)
                drafts[Fix(finding, replacements_between(source.text, text), session.model.info.name)] = draft
            except Rejected as rejection:
                self._log(finding, draft, str(rejection))
        made = batch.add(list(drafts))
        for fix, draft in drafts.items():
            self._log(fix.finding, draft, "" if fix in made else batch.refused.get(fix, "it collides with another fix"))
        batch.add_safe_fixes(lambda _: False)

    def _log(self, finding: Finding, draft: Draft, rejection: str) -> None:
        story = self._story(finding)
        story.attempts.append(Attempt(draft.style, draft.reply, rejection or "passed", draft.diff))
        story.usage += draft.usage
        story.reason = story.reason if story.held or not rejection else rejection

    def _deliver(self, batch: Batch) -> None:
        batch.add_safe_fixes(self._is_open)
        for fix, reason in batch.refused.items():
            story = self._story(fix.finding)
            story.reason = story.reason or reason
            self._refused.add(fix.finding.kind)
        outcomes, dropped = self._series.deliver(batch)
        for step, reason in dropped:
            self._story(step.findings[0]).reason = reason
            self._refused.update(finding.kind for finding in step.findings)
        self._session.record(*(self._with_story(outcome, step.rule, len(outcomes)) for step, outcome in outcomes))
        self._mark = time.monotonic() if outcomes else self._mark

    def _with_story(self, outcome: Outcome, rule: Rule, sharing: int) -> Outcome:
        story = self._stories.get(rule, _Story())
        usage, story.usage = story.usage, Usage()
        seconds = (time.monotonic() - self._mark) / sharing
        return replace(outcome, attempts=tuple(story.attempts), usage=usage, seconds=seconds)

    def _leftover(self, rule: Rule, findings: Sequence[Finding]) -> Outcome:
        story = self._stories[rule]
        outcome = Outcome(task_for(findings, "left"), "failed", story.reason or "no fix was found")
        if story.held:
            with suppress(Rejected):
                change = replace(story.held.change, task=task_for(story.held.findings, "held"))
                diff = self._series.diff_of(change)
                reason = f"the fix clears {len(story.held.findings)} of {len(findings)}, but {story.reason}"
                outcome = Outcome(change.task, "held", reason, diff=diff, changes=(change,))
        return replace(outcome, attempts=tuple(story.attempts), usage=story.usage, seconds=story.usage.model_seconds)
