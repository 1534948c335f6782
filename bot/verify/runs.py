"""Runs a tree's tests and examples in the scratch checkout."""

import json
import os
import shlex
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from bot.core.deadline import Deadline
from bot.core.errors import BotError
from bot.core.process import Finished
from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.core.task import Example
from bot.core.text import one_line
from bot.languages.base import Language
from bot.languages.python.interpreter import DRIVERS
from bot.languages.python.runners import Driven
from bot.languages.registry import DRIVER_FOLDERS
from bot.languages.report import COMMAND, EXAMPLE, Report, Result
from bot.languages.runner import Order, Runner
from bot.verify.baselines import Baselines
from bot.verify.containment import Containment
from bot.verify.installed import fingerprint
from bot.verify.project import RUNNERS, Project, Suite

KEPT_OUTPUT = 20_000
EXAMPLE_SECONDS = 20


@dataclass(frozen=True)
class Checks:
    """Everything that judges a change."""

    suites: tuple[Suite, ...]
    examples: tuple[Example, ...] = ()


@dataclass(frozen=True)
class Run:
    tree: str
    only: tuple[str, ...] = ()
    fail_fast: bool = False
    repeat: int = 0  # runs that are alike, this included, are made only once
    variants: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()  # set besides the usual ones
    patience: int = 0  # seconds after which one test fails as hanging, where the runner or a driver can do that
    driven: Language | None = None  # the language whose driver the tree calls, and whose notes are wanted


class TreeRunner:
    def __init__(self, project: Project, settings: Settings, progress: Progress, deadline: Deadline) -> None:
        self.project = project
        self.seconds = 0.0  # spent in tests so far
        self.seconds_without_hang = 0.0  # how long a suite that hangs takes otherwise, once that is known
        self.containment = Containment(project, settings, progress, deadline)
        self._settings = settings
        self._done: dict[tuple[object, Run], Report] = {}
        self._baselines = Baselines(project.repo)
        self._recalled: dict[tuple[Suite, str], Report | None] = {}
        self._conditions: dict[Suite, str] = {}

    def baseline(self, checks: Checks, tree: str) -> Report:
        """The tests before an edit, from an earlier run of the bot if nothing has changed since."""
        report = Report()
        for suite in checks.suites:
            if (suite, tree) not in self._recalled:
                self._recalled[suite, tree] = self._recall(suite, tree)
            report += self._recalled[suite, tree] or self.run(Checks((suite,)), Run(tree))
        return report + self.run(checks, Run(tree, (EXAMPLE,)))

    def _recall(self, suite: Suite, tree: str) -> Report | None:
        report = None if (suite, Run(tree)) in self._done else self._baselines.load(self._key(suite, tree))
        # A failure that is to excuse another must be seen afresh.
        return None if report and report.red and self._settings.allow_known_failures else report

    def _key(self, suite: Suite, tree: str) -> str:
        if suite not in self._conditions:
            project, interpreter = self.project, self.project.interpreter(suite.folder)
            folders = [project.repo.root / Path(path).expanduser() for path in self._settings.test_reads]
            folders += [
                *self.containment.scratch.needed_ignored(suite.runner.caches),
                *(interpreter.paths[2:] if interpreter else ()),
            ]
            # An editable install names the project's own files, which the tree speaks for.
            samples = {os.path.dirname(path): path for path in project.files}.values()
            own = {project.repo.root / parent for path in samples for parent in Path(path).parents}
            folders = [folder for folder in folders if folder not in own]
            # A baseline's time sets the limit for later runs, and is true only while the build caches are there.
            if not (mark := self.containment.scratch.home / "mark").exists():
                mark.write_text(uuid.uuid4().hex)
            sandbox, ports = self.containment.sandbox, self._settings.test_ports
            self._conditions[suite] = Baselines.key(
                (
                    suite.folder,
                    suite.command,
                    type(suite.runner),
                    sorted(project.env.items()),
                    sandbox and sandbox.name,
                    ports,
                ),
                fingerprint([*folders, *DRIVER_FOLDERS, Path(__file__).parent, mark], suite.command, project.env),
            )
        return Baselines.key(self._conditions[suite], tree)

    def run(self, checks: Checks, run: Run, seconds: float | None = None) -> Report:
        """`seconds` can only shorten the configured time limit."""
        limit = min(seconds or self._settings.test_timeout, self._settings.test_timeout)
        tests = [test for test in run.only if not test.startswith(EXAMPLE)]
        report = Report()
        for suite in checks.suites if tests or not run.only else ():
            part = replace(run, only=tuple(test for test in tests if test.startswith(suite.folder)))
            if tests and not part.only:
                continue
            if (suite, part) not in self._done:
                self._done[suite, part] = self._run_suite(suite, part, limit)
                if part == Run(run.tree):
                    self._baselines.save(self._key(suite, run.tree), self._done[suite, part])
            report += self._done[suite, part]
        # Code that kept the tests from ending would only keep the examples waiting too.
        if checks.examples and (len(tests) < len(run.only) or not run.only) and not (seconds and report.problem):
            part = Run(run.tree, repeat=run.repeat)
            if (checks.examples, part) not in self._done:
                self._done[checks.examples, part] = self._run_examples(checks, part)
            report += self._done[checks.examples, part]
        return report

    def _run_suite(self, suite: Suite, run: Run, seconds: float) -> Report:
        named = map(self.project.redactor.revealed, run.only)
        only = [test.removeprefix(suite.folder) for test in named if not test.endswith(COMMAND)]
        report, finished = self._execute(suite, replace(run, only=tuple(only)), seconds)
        if finished.code in (126, 127) and report is None:
            raise BotError(
                f"the test command `{suite.command}` could not start: {one_line(finished.output, 200)}",
                "Correct it with --test-cmd. If the sandbox hides it, add its folder to test_reads.",
            )
        tests = dict(report.tests) if report else {}
        found_nothing = report is not None and not tests and suite.runner.found_nothing(finished)
        # A part of the suite cannot meet a coverage threshold. The whole run answers for the exit code.
        is_excused = found_nothing or bool(only and report and report.having("passed"))
        if report is None or (finished.code and not report.red and not report.problem and not is_excused):
            tail = finished.output[-3000:]
            tests[COMMAND] = Result("failed" if finished.code else "passed", tail[-800:].strip(), tail)
        return self._report({suite.folder + test: result for test, result in tests.items()}, report, finished)

    def _run_examples(self, checks: Checks, run: Run) -> Report:
        folder = checks.suites[0].folder if checks.suites else ""
        if not (interpreter := self.project.interpreter(folder)):
            raise BotError("no Python was found for the task's examples", "Activate the project's environment.")
        names: list[str] = []
        for example in checks.examples:
            name = f"{EXAMPLE}`{one_line(example.code, 80)}`"
            names.append(f"{name} ({len(names) + 1})" if name in names else name)
        examples = [
            asdict(example) | {"name": name, "path": os.path.relpath(example.path, folder or ".")}
            for example, name in zip(checks.examples, names, strict=True)
        ]
        suite = Suite(folder, shlex.join([str(interpreter.executable), str(DRIVERS / "bot_examples.py")]), Driven())
        caches = [pattern for other in checks.suites for pattern in other.runner.caches]
        report, finished = self._execute(
            suite, run, min(EXAMPLE_SECONDS, self._settings.test_timeout), examples, caches
        )
        report = report or Report(problem="the examples could not run")
        return self._report(dict(report.tests), report, finished)

    def _report(self, tests: dict[str, Result], report: Report | None, finished: Finished) -> Report:
        problem = report.problem if report else ""
        if finished.exceeded:
            problem = f"the tests went over {finished.exceeded}{problem.removeprefix('the tests stopped early')}"
        output = (report and report.output) or finished.output
        notes = tuple(_read_notes(self._notes))
        report = Report(tests, problem, output[-KEPT_OUTPUT:], finished.seconds, finished.touched, notes)
        return self.project.redactor.report(report)

    @property
    def _notes(self) -> Path:
        return self.containment.reports / "notes.jsonl"

    def run_tool(self, folder: str, command: str, tree: str) -> Finished:
        """Runs one of the project's programs as it would run tests."""
        containment = self.containment
        place = containment.root / folder
        programs = os.pathsep.join(str(above / "node_modules/.bin") for above in (place, *place.parents))
        suite = Suite(folder, f'PATH={shlex.quote(programs)}:"$PATH"; {command}', Runner())
        run = Run(tree, variables=(("BOT_CACHE", str(containment.cache)),))
        caches = [pattern for runner in RUNNERS for pattern in runner.caches]
        return self._execute(suite, run, self._settings.test_timeout, caches=caches)[1]

    def _execute(
        self,
        suite: Suite,
        run: Run,
        seconds: float,
        examples: Sequence[dict[str, str]] = (),
        caches: Sequence[str] = (),
    ) -> tuple[Report | None, Finished]:
        containment, scratch, folder = self.containment, self.containment.scratch, suite.folder
        containment.check_out(run.tree, [*caches, *suite.runner.caches])
        place = containment.root / folder if containment.sandbox else None
        folders = (containment.reports, containment.cache, scratch.root / folder)
        order = Order(*folders, run.only, run.fail_fast, examples, place, run.variants, run.patience)
        order.cwd.mkdir(parents=True, exist_ok=True)
        launch, env = suite.runner.launch(suite.command, order), self.project.env | dict(run.variables)
        if interpreter := self.project.interpreter(folder):
            env |= interpreter.environment(self.project.repo.root, folder, containment.root, env)
        env |= {**launch.env, **({"BOT_PATIENCE": str(run.patience)} if run.patience else {})}
        if run.driven:
            env |= {"BOT_NOTES": str(self._notes), "BOT_SANDBOXED": "1" * bool(place), "PYTHONHASHSEED": "0"}
            env |= run.driven.driver_env(env)
        start = scratch.now()
        finished = containment.run(launch.command, folder, env, seconds)
        self.seconds += finished.seconds
        touched = scratch.written_since(start)
        for path in touched:
            file = scratch.root / path
            with suppress(OSError):  # git could take a same-second rewrite for the original
                if file.parent.resolve().is_relative_to(scratch.root):
                    file.unlink()
        return suite.runner.read(order, finished), replace(finished, touched=touched)


def _read_notes(file: Path) -> Iterator[dict[str, Any]]:
    for line in file.read_bytes().splitlines() if file.is_file() else ():
        with suppress(ValueError):  # a line cut short by a kill
            yield json.loads(line)
