"""Java. Maven's results are read from Surefire's JUnit XML."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from bot.core.process import Finished
from bot.languages.base import Language
from bot.languages.report import COMMAND, Report, Result
from bot.languages.runner import Launch, Order, Package, Runner, failure, numbered
from bot.languages.shell import with_arguments

MAX_CLASSES = 200
_REPORTS = "**/target/surefire-reports/TEST-*.xml"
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
        if not reactors:
            return "mvn test"
        if not any("src/test/" in path for path in package.files):
            return None
        # Only from the top can Maven build the other modules that this one needs.
        top, module = os.path.relpath(reactors[-1], package.folder), package.folder.relative_to(reactors[-1])
        return shlex.join(["mvn", "test", "--file", f"{top}/pom.xml", "--projects", str(module), "--also-make"])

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
        try:
            tests = numbered(result for file in sorted(order.cwd.glob(_REPORTS)) for result in junit_results(file))
        except SyntaxError:  # what both XML parsers raise
            return Report(problem="the tests stopped early, in the middle of a report")
        if "The forked VM terminated without properly saying goodbye" in finished.output:
            return Report(tests, "the tests stopped early")
        ran_elsewhere = re.search(r"Tests run: [1-9]", finished.output)
        return Report(tests) if tests or not (finished.code or ran_elsewhere) else None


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
    runners=(Maven(),),
)
