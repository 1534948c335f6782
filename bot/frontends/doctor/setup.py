"""Checks of git, the sandbox and the tests."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from bot.core.deadline import NEVER
from bot.core.errors import BotError
from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.core.text import listing, one_line
from bot.frontends.doctor.diagnosis import Diagnosis
from bot.git.commit import require_identity
from bot.git.repo import Repo
from bot.git.state import locked
from bot.git.trees import snapshot
from bot.index.files import own_files
from bot.languages.registry import language_of
from bot.languages.report import COMMAND
from bot.verify.comparison import Comparer
from bot.verify.project import Project, Suite
from bot.verify.runs import Checks, Run, TreeRunner
from bot.verify.sandbox.choice import find_sandbox
from bot.verify.skips import own_skips

SLOW_SECONDS = 60
MAX_SUITES = 5


def check_git(repo: Repo) -> Diagnosis:
    try:
        repo.require_idle()
        require_identity(repo)
    except BotError as error:
        return Diagnosis.of_error("git", error)
    version = repo.run("version").removeprefix("git ")
    if not repo.head():
        return Diagnosis(
            "git", "warning", f"{version}, no commit yet", "Make a first commit; until then edits stay unstaged."
        )
    return Diagnosis("git", "ok", f"{version}, on {(repo.branch() or 'a detached HEAD').removeprefix('refs/heads/')}")


def check_sandbox(settings: Settings) -> Diagnosis:
    try:
        sandbox, reason = find_sandbox(settings.sandbox)
    except BotError as error:
        return Diagnosis.of_error("sandbox", error)
    if sandbox:
        return Diagnosis("sandbox", "ok", f"{sandbox.name} works")
    remedy = "Set sandbox to auto" if settings.sandbox == "off" else "Install bubblewrap (Linux)"
    return Diagnosis("sandbox", "warning", f"none: {reason}", f"{remedy}, or model-written code runs with your rights.")


def suites_of(project: Project) -> list[Suite]:
    """The repository's test suites, found from one file of each kind in each folder."""
    files = map(PurePosixPath, own_files(project.repo, filter(language_of, project.files)))
    samples = {(file.parent, file.suffix): str(file) for file in files}.values()
    suites = filter(None, map(project.suite, samples or ["."]))
    return list({(suite.folder, suite.command): suite for suite in suites}.values())


def check_tests(repo: Repo, settings: Settings, progress: Progress) -> Iterator[Diagnosis]:
    """Runs each suite as a task would: on a snapshot, in the scratch checkout and the sandbox."""
    try:
        project = Project(repo, settings)
        if not (suites := suites_of(project)):
            yield Diagnosis("tests", "failed", "none were found", "Name their command with --test-cmd.")
        elif len(suites) > MAX_SUITES:
            yield Diagnosis("tests", "ok", f"{len(suites)} suites were found, and the first {MAX_SUITES} are run")
        with locked(repo):
            comparer, tree = Comparer(TreeRunner(project, settings, progress, NEVER)), snapshot(repo)
            for suite in suites[:MAX_SUITES]:
                progress.status("running the tests")
                yield _run(comparer, suite, tree)
    except BotError as error:
        yield Diagnosis.of_error("tests", error)


def _run(comparer: Comparer, suite: Suite, tree: str) -> Diagnosis:
    report = comparer.runs.run(Checks((suite,)), Run(tree))
    name = f"`{suite.command}`".replace(f"{comparer.repo.root}/", "") + (f" in {suite.folder}" if suite.folder else "")
    passed = report.having("passed")
    if report.problem:
        return Diagnosis("tests", "failed", f"{name}: {report.problem}", "Check --test-timeout and --test-memory.")
    if red := report.red:
        cause = one_line(report.tests[red[0]].message, 160) + comparer.advice(report, red)
        advice = "Mend the failing tests unless they specify a task, or pass --allow-known-failures."
        return Diagnosis("tests", "warning" if passed else "failed", f"{name}: {listing(red)} failed: {cause}", advice)
    if skips := own_skips(comparer.runs, Checks((suite,)), tree, report):
        cause, _, advice = skips.rpartition("; ")
        return Diagnosis("tests", "failed", f"{name}: {cause}", f"{advice[0].upper()}{advice[1:]}.")
    if not passed:
        return Diagnosis("tests", "failed", f"{name} runs no test", "Add a test, or name the command with --test-cmd.")
    count = "passed" if passed[0].endswith(COMMAND) else f"{len(passed)} passed"
    text = f"{name}: {count} in {report.seconds:.1f} s"
    if report.seconds > SLOW_SECONDS:
        return Diagnosis("tests", "warning", text, "Each commit runs the suite; a quicker --test-cmd saves that time.")
    return Diagnosis("tests", "ok", text)
