"""Checks of git, the sandbox and the tests."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from bot.config import Settings
from bot.deadline import NEVER
from bot.doctor.finding import Finding
from bot.errors import BotError
from bot.git.commit import require_identity
from bot.git.repo import Repo
from bot.git.state import locked
from bot.git.trees import snapshot
from bot.progress import Progress
from bot.syntax.languages import language_of
from bot.tasks.find import own_files
from bot.text import listing, one_line
from bot.verify.judge import Judge
from bot.verify.project import Project, Suite
from bot.verify.report import COMMAND
from bot.verify.sandbox import find_sandbox
from bot.verify.tester import Checks, Run, Tester

SLOW_SECONDS = 60
MAX_SUITES = 5


def check_git(repo: Repo) -> Finding:
    try:
        repo.require_idle()
        require_identity(repo)
    except BotError as error:
        return Finding.of_error("git", error)
    version = repo.run("version").removeprefix("git ")
    if not repo.head():
        return Finding(
            "git", "warning", f"{version}, no commit yet", "Make a first commit; until then edits stay unstaged."
        )
    return Finding("git", "ok", f"{version}, on {(repo.branch() or 'a detached HEAD').removeprefix('refs/heads/')}")


def check_sandbox(settings: Settings) -> Finding:
    try:
        sandbox, reason = find_sandbox(settings.sandbox)
    except BotError as error:
        return Finding.of_error("sandbox", error)
    if sandbox:
        return Finding("sandbox", "ok", "bubblewrap works")
    remedy = "Set sandbox to auto" if settings.sandbox == "off" else "Install bubblewrap (Linux)"
    return Finding("sandbox", "warning", f"none: {reason}", f"{remedy}, or model-written code runs with your rights.")


def suites_of(project: Project) -> list[Suite]:
    """One file of each kind in each folder is enough to find them all."""
    files = map(PurePosixPath, own_files(project.repo, filter(language_of, project.files)))
    samples = {(file.parent, file.suffix): str(file) for file in files}.values()
    suites = filter(None, map(project.suite, samples or ["."]))
    return list({(suite.folder, suite.command): suite for suite in suites}.values())


def check_tests(repo: Repo, settings: Settings, progress: Progress) -> Iterator[Finding]:
    """Runs each suite as a task would: on a snapshot, in the scratch checkout and the sandbox."""
    try:
        project = Project(repo, settings)
        if not (suites := suites_of(project)):
            yield Finding("tests", "failed", "none were found", "Name their command with --test-cmd.")
        elif len(suites) > MAX_SUITES:
            yield Finding("tests", "ok", f"{len(suites)} suites were found, and the first {MAX_SUITES} are run")
        with locked(repo):
            judge, tree = Judge(Tester(project, settings, progress, NEVER)), snapshot(repo)
            for suite in suites[:MAX_SUITES]:
                progress.status("running the tests")
                yield _run(judge, suite, tree)
    except BotError as error:
        yield Finding.of_error("tests", error)


def _run(judge: Judge, suite: Suite, tree: str) -> Finding:
    report = judge.tester.run(Checks((suite,)), Run(tree))
    name = f"`{suite.command}`".replace(f"{judge.repo.root}/", "") + (f" in {suite.folder}" if suite.folder else "")
    passed = report.having("passed")
    if report.problem:
        return Finding("tests", "failed", f"{name}: {report.problem}", "Check --test-timeout and --test-memory.")
    if red := report.red:
        cause = one_line(report.tests[red[0]].message, 160) + judge.advice(report, red)
        advice = "Mend the failing tests unless they specify a task, or pass --allow-known-failures."
        return Finding("tests", "warning" if passed else "failed", f"{name}: {listing(red)} failed: {cause}", advice)
    if not passed:
        return Finding("tests", "failed", f"{name} runs no test", "Add a test, or name the command with --test-cmd.")
    count = "passed" if passed[0].endswith(COMMAND) else f"{len(passed)} passed"
    text = f"{name}: {count} in {report.seconds:.1f} s"
    if report.seconds > SLOW_SECONDS:
        return Finding("tests", "warning", text, "Each commit runs the suite; a quicker --test-cmd saves that time.")
    return Finding("tests", "ok", text)
