"""Java. The results of Maven and Gradle are read from their JUnit XML."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from bot.core.process import Finished
from bot.languages.base import Language
from bot.languages.report import COMMAND, Report, Result
from bot.languages.runner import Launch, Order, Package, Runner, failure, numbered
from bot.languages.shell import with_arguments

MAX_CLASSES = 200
_REPORTS = "**/target/surefire-reports/TEST-*.xml"
_GRADLE_REPORTS = "**/build/test-results/*/TEST-*.xml"
# The sandbox hides settings.xml. Maven would disown what it once fetched through a mirror that is named there.
_OFFLINE = ("--offline", "-Daether.enhancedLocalRepository.trackingFilename=none")
_COMPILER_ERROR = re.compile(r"(?m)^\[ERROR\] (?:\S.*/)?([^/\n]+\.java:\[\d+.*(?:\n  .*)*)")


class Maven(Runner):
    languages = ("java",)
    caches = ("target",)
    starts = r"(?<![\w.-])mvnw?(?=\s)"

    def detect(self, package: Package) -> str | None:
        if "pom.xml" not in package.files:
            return None
        reactors = [folder for folder in package.above if package.mentions(folder / "pom.xml", "<module>")]
        wrapper = os.path.relpath((reactors or [package.folder])[-1] / "mvnw", package.folder)
        program = f"./{wrapper}" if (package.folder / wrapper).is_file() else "mvn"
        if not reactors:
            return f"{program} test"
        if not any("src/test/" in path for path in package.files):
            return None
        # Only from the top can Maven build the other modules that this one needs.
        top, module = os.path.relpath(reactors[-1], package.folder), package.folder.relative_to(reactors[-1])
        return shlex.join([program, "test", "--file", f"{top}/pom.xml", "--projects", str(module), "--also-make"])

    def launch(self, command: str, order: Order) -> Launch:
        for stale in order.cwd.glob(_REPORTS):
            stale.unlink()
        arguments = ["--batch-mode", *(_OFFLINE if order.sandbox_cwd else ())]
        classes = sorted({re.split(r"\$|::", test)[0] for test in order.only})
        if 0 < len(classes) <= MAX_CLASSES and all(re.fullmatch(r"\w+(?:\.\w+)*", name) for name in classes):
            patterns = ",".join(f"{name.replace('.', '/')}*" for name in classes)
            arguments += [f"-Dtest={patterns}", "-Dsurefire.failIfNoSpecifiedTests=false"]
        return Launch(with_arguments(command, self.starts, lambda: arguments))

    def read(self, order: Order, finished: Finished) -> Report | None:
        if errors := _COMPILER_ERROR.findall(finished.output) if finished.code else []:
            return Report({COMMAND: failure("\n".join(dict.fromkeys(errors)))})
        report = _junit_report(
            order.cwd.glob(_REPORTS), "terminated without properly saying goodbye" in finished.output
        )
        ran_elsewhere = re.search(r"Tests run: [1-9]", finished.output)
        return report if report.tests or report.problem or not (finished.code or ran_elsewhere) else None


class Gradle(Runner):
    languages = ("java",)
    caches = ("build", ".gradle")
    starts = r"(?<![\w.-])gradlew?(?=\s)"

    def detect(self, package: Package) -> str | None:
        """Only at the top of a build, from where Gradle tests all its projects."""

        def has(folder: Path, stem: str) -> bool:
            return any((folder / name).is_file() for name in (f"{stem}.gradle", f"{stem}.gradle.kts"))

        is_alone = has(package.folder, "build") and not any(has(folder, "settings") for folder in package.above)
        if not is_alone and not has(package.folder, "settings"):
            return None
        return f"{shlex.quote(_wrapped_gradle(package.folder) or 'gradle')} test"

    def launch(self, command: str, order: Order) -> Launch:
        for stale in order.cwd.glob(_GRADLE_REPORTS):
            stale.unlink()
        # Gradle locks its home folder, so in a sandbox it gets its own, and only reads the user's downloads.
        env = {
            "GRADLE_USER_HOME": str(order.cache / "gradle"),
            "GRADLE_RO_DEP_CACHE": str(Path.home() / ".gradle/caches"),
        }
        arguments = [
            "--no-daemon",
            "--no-build-cache",
            "--console=plain",
            "--continue",
            *["--offline"] * bool(order.sandbox_cwd),
        ]
        return Launch(with_arguments(command, self.starts, lambda: arguments), env if order.sandbox_cwd else {})

    def read(self, order: Order, finished: Finished) -> Report | None:
        if errors := re.findall(r"(?m)^/.*/([^/\n]+\.java:\d+: error: .*(?:\n .*)*)", finished.output):
            return Report({COMMAND: failure("\n".join(dict.fromkeys(errors)))})
        has_crashed = bool(
            re.search(r"Test process encountered an unexpected|Test Executor \d+' finished", finished.output)
        )
        report = _junit_report(order.cwd.glob(_GRADLE_REPORTS), has_crashed)
        return report if report.tests or report.problem or not finished.code else None


def _wrapped_gradle(folder: Path) -> str | None:
    """The Gradle that `gradlew` has downloaded. The wrapper itself would write a lock beside it."""
    properties = folder / "gradle/wrapper/gradle-wrapper.properties"
    name = re.search(r"/(gradle-[\w.-]+)\.zip", properties.read_text("latin-1")) if properties.is_file() else None
    found = Path.home().glob(f".gradle/wrapper/dists/{name[1]}/*/*/bin/gradle") if name else iter(())
    return next(map(str, found), "./gradlew" if (folder / "gradlew").exists() else None)


def _junit_report(files: Iterable[Path], has_crashed: bool) -> Report:
    try:
        tests = numbered(result for file in sorted(files) for result in junit_results(file))
    except SyntaxError:  # what both XML parsers raise
        return Report(problem="the tests stopped early, in the middle of a report")
    return Report(tests, "the tests stopped early" if has_crashed else "")


def junit_results(file: Path) -> Iterator[tuple[str, Result]]:
    import junitparser  # slow to import

    for suite in junitparser.JUnitXml.fromfile(str(file)):
        for case in suite:
            faults = [entry for entry in case.result if not isinstance(entry, junitparser.Skipped)]
            text = "\n".join(fault.text or fault.message or "" for fault in faults)
            result = failure(text) if faults else Result("skipped" if case.result else "passed")
            yield f"{case.classname}::{case.name}", result


JAVA = Language(
    name="java",
    suffixes=(".java",),
    grammar="tree_sitter_java:language",
    query="""
        (method_declaration name: (_) @name body: (_) @body) @function
        (constructor_declaration name: (_) @name body: (_) @body) @function
        [(class_declaration name: (_) @name body: (_) @body) (interface_declaration name: (_) @name body: (_) @body)
         (enum_declaration name: (_) @name body: (_) @body) (record_declaration name: (_) @name body: (_) @body)] @class
        (field_declaration (variable_declarator name: (_) @name)) @variable
        (import_declaration) @import
        [(line_comment) (block_comment)] @comment
        (string_literal) @string
    """,
    line_comment="//",
    probe='if (ARMED > 0) throw new Error("bot-probe".concat("-reached"));',
    probe_after=("explicit_constructor_invocation",),
    heading=("package_declaration",),
    member_shell=("class Shell {\n", "}\n"),
    free_functions=False,
    obvious_imports=(
        (
            "import java.util.{};",
            "ArrayList Arrays Collections Comparator HashMap HashSet List Map Objects Optional Set",
        ),
        ("import java.util.stream.{};", "Collectors IntStream Stream"),
    ),
    exits=r"\bSystem\.exit\b|\)\.(?:halt|exit)\(",
    test_machinery=r"\borg\.(?:junit|testng|opentest4j)\b|\bgetStackTrace\b",
    runners=(Maven(), Gradle()),
)
