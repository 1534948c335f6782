"""Each test runner, for real: what is detected, and what a run reports."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, strategies

from bot.core.deadline import NEVER
from bot.core.errors import BotError
from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.git.repo import Repo
from bot.git.trees import snapshot
from bot.languages.report import COMMAND
from bot.languages.shell import with_arguments
from bot.verify.installed import fingerprint
from bot.verify.project import Project
from bot.verify.runs import Checks, Run, TreeRunner
from tests.checkout import RIGHT, SOLVED, STUB, TESTS, WRONG
from tests.conftest import needs_sandbox
from tests.scripted import fenced

HOME = Path.home()
OUTSIDE = dict(os.environ)
EITHER_WAY = pytest.mark.parametrize("sandbox", [pytest.param("require", marks=needs_sandbox), "off"])


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def prepared(checkout, path, **settings):
    repo, settings = Repo(checkout.root), Settings(**settings)
    project = Project(repo, settings)
    checks = Checks((project.suite(path),))
    return TreeRunner(project, settings, Progress(), NEVER), checks, snapshot(repo)


def run(checkout, path, files=(), only=(), **settings):
    checkout.write(dict(files))
    runner, checks, tree = prepared(checkout, path, **settings)
    return runner.run(checks, Run(tree, tuple(only)))


def statuses(report):
    assert not report.problem, report.output
    return {test: result.status for test, result in report.tests.items()}


def is_no_pass(report):
    return bool(report.problem or report.red or not report.having("passed"))


def scripts(**named):
    return {"package.json": json.dumps({"scripts": named})}


WORKSPACE = {"Cargo.toml": "[workspace]\n", "a/Cargo.toml": "[package]\n"}
REACTOR = {"pom.xml": "<module>a</module>", "a/pom.xml": "", "a/src/test/ATest.java": ""}


@pytest.mark.parametrize(
    ("files", "path", "expected"),
    [
        (scripts(test="vitest"), "a.ts", ("", "vitest", "Vitest")),
        (
            scripts(test="pnpm lint && yarn unit", lint="eslint .", unit="jest"),
            "a.js",
            ("", "jest && eslint .", "Jest"),
        ),
        (scripts(pretest="tsc", test="node --test out"), "a.ts", ("", "tsc && node --test out", "NodeTest")),
        (scripts(test="mocha --config jest.config.js"), "a.js", ("", "npm test", "Script")),
        (scripts(test="npm test"), "a.js", ("", "npm test", "Script")),
        (scripts(test='echo "Error: no test specified" && exit 1'), "a.js", None),
        ({"a.test.js": "require('node:test')"}, "a.js", ("", "node --test", "NodeTest")),
        (scripts(test="jest") | {"p/package.json": "{}"}, "p/a.js", ("", "jest", "Jest")),
        (
            scripts(test="jest") | {"p/package.json": '{"scripts":{"test":"vitest"}}'},
            "p/a.tsx",
            ("p/", "vitest", "Vitest"),
        ),
        (scripts(test="jest") | {"go.mod": "", "b/go.mod": ""}, "b/c/d.go", ("b/", "go test ./...", "Go")),
        (WORKSPACE | {"a/src/lib.rs": "#[test]"}, "a/src/lib.rs", ("a/", "cargo test", "Cargo")),
        (WORKSPACE, "a/src/lib.rs", ("", "cargo test --workspace", "Cargo")),
        (REACTOR, "a/src/A.java", ("a/", "mvn test --file ../pom.xml --projects a --also-make", "Maven")),
        ({"settings.gradle": "", "a/build.gradle": ""}, "a/src/A.java", ("", "gradle test", "Gradle")),
        ({"build.gradle.kts": "", "gradlew": ""}, "src/A.java", ("", "./gradlew test", "Gradle")),
        ({"pom.xml": "", "mvnw": ""}, "src/A.java", ("", "./mvnw test", "Maven")),
        ({"Makefile": "check test: all\n"}, "src/a.c", ("", "make test", "Make")),
        ({"Makefile": "test := 1\npretest:\n"}, "a.c", None),
    ],
)
def test_the_package_that_holds_a_file_gives_the_command(empty, files, path, expected):
    empty.write(files)
    suite = Project(Repo(empty.root), Settings()).suite(path)
    assert (suite and (suite.folder, suite.command, type(suite.runner).__name__)) == expected


def test_a_broken_manifest_is_named(empty):
    empty.write({"package.json": "{"})
    with pytest.raises(BotError, match=r"package\.json is not valid JSON"):
        Project(Repo(empty.root), Settings()).suite("a.js")


def test_arguments_reach_the_runner_and_not_quoted_text():
    command = "echo 'jest && jest' && A=$(id -u) jest -i 2>&1 | cat"
    expected = "echo 'jest && jest' && A=$(id -u) jest 'a b' -i 2>&1 | cat"
    assert with_arguments(command, r"\bjest\b", lambda: ["a b"]) == expected


@given(strategies.text("ab '\"\\&|;()$>\n"))
def test_a_command_changes_by_the_arguments_alone(command):
    assert with_arguments(command, "a", lambda: ["X"]).replace(" X", "") == command


JS_RIGHT, JS_WRONG = "export const half = (n) => n / 2;\n", "export const half = (n) => n;\n"
JS_TESTS = """
import assert from "node:assert";
import { half } from "./half.js";
describe("half (x)", () => {
  it("even", () => { assert.strictEqual(half(42), 21); });
  it("even", () => { assert.strictEqual(half(0), 0); });
  it.skip("odd", () => {});
});
"""
EVEN = "half.test.js::half (x) > even"


def check_javascript(checkout, opening, sandbox):
    other = {"other.test.js": opening + "it('other', () => {});\n"}
    checkout.commit({"half.js": JS_WRONG, "half.test.js": opening + JS_TESTS} | other)
    report = run(checkout, "half.js", sandbox=sandbox)
    rest = {f"{EVEN} [2]": "passed", "half.test.js::half (x) > odd": "skipped", "other.test.js::other": "passed"}
    assert statuses(report) == {EVEN: "failed"} | rest
    assert "42" in report.tests[EVEN].message and "21" in report.tests[EVEN].message
    report = run(checkout, "half.js", {"half.js": JS_RIGHT}, [EVEN], sandbox=sandbox)
    assert report.passed(EVEN) and not report.red and not report.passed("other.test.js::other")
    report = run(checkout, "half.js", {"half.js": JS_RIGHT + "missing();\n"}, sandbox=sandbox)
    assert report.red == ["half.test.js"] and "missing is not defined" in report.tests["half.test.js"].message
    report = run(checkout, "half.js", {"half.js": "export const half = () => process.exit(0);\n"}, sandbox=sandbox)
    assert not report.passed(EVEN)
    checkout.git("rm", "-q", "half.test.js", "other.test.js")
    assert statuses(run(checkout, "half.js", sandbox=sandbox)) == {}


@needs("node")
def test_node(empty):
    empty.write({"package.json": '{"type": "module", "scripts": {"test": "node --test"}}'})
    check_javascript(empty, 'import { describe, it } from "node:test";\n', "auto")


@pytest.mark.long
@needs("npm")
@EITHER_WAY
@pytest.mark.parametrize("program", ["vitest@3", "jest@29"])
def test_vitest_and_jest(empty, program, sandbox):
    is_vitest = program.startswith("vitest")
    script = "vitest" if is_vitest else "NODE_OPTIONS=--experimental-vm-modules jest"
    empty.write({"package.json": json.dumps({"type": "module", "scripts": {"test": script}})})
    empty.write({".gitignore": "node_modules/\n", "vitest.config.js": "export default { test: { globals: true } };"})
    subprocess.run(["npm", "install", "--prefer-offline", program], cwd=empty.root, env=OUTSIDE, check=True)
    installed = sorted(os.listdir(empty.root / "node_modules"))
    check_javascript(empty, "", sandbox)
    assert sorted(os.listdir(empty.root / "node_modules")) == installed


@needs("node")
@EITHER_WAY
def test_a_workspace_link_leads_to_the_candidate_and_tools_can_write_their_caches(empty, sandbox):
    test = "require('fs').mkdirSync('node_modules/.vite-temp/x', {recursive: true}); console.log(require('@w/a'));"
    empty.commit({".gitignore": "node_modules/\n", "packages/a/index.js": "module.exports = 'tested';", "t.js": test})
    (empty.root / "node_modules/@w").mkdir(parents=True)
    (empty.root / "node_modules/@w/a").symlink_to("../../packages/a")
    runner, checks, tree = prepared(empty, "t.js", test_cmd="node t.js", sandbox=sandbox)
    empty.write({"packages/a/index.js": "module.exports = 'the original';"})
    assert runner.run(checks, Run(tree)).output == "tested\n"
    assert os.listdir(empty.root / "node_modules") == ["@w"]


GO_TESTS = """package m
import "testing"
func TestHalf(t *testing.T) { t.Run("a b", func(t *testing.T) { if n := Half(42); n != 21 { t.Errorf("got %d", n) } }) }
func TestLater(t *testing.T) {}
func TestNever(t *testing.T) { t.Skip() }
"""


@pytest.mark.long
@needs("go")
def test_go(empty):
    def with_body(body, imports="", **options):
        return run(empty, "m.go", {"m.go": f"package m\n{imports}\nfunc Half(n int) int {{ {body} }}\n"}, **options)

    empty.commit({"go.mod": "module m\ngo 1.18\n", "m_test.go": GO_TESTS})
    report = with_body("return n")
    assert report.red == ["m::TestHalf", "m::TestHalf[a_b]"] and report.having("skipped") == ["m::TestNever"]
    assert "got 42" in report.tests[report.red[0]].message and report.passed("m::TestLater")
    report = with_body("return n / 2", only=["m::TestHalf[a_b]"])
    assert statuses(report) == {"m::TestHalf": "passed", "m::TestHalf[a_b]": "passed"}
    assert "undefined: x" in with_body("return x").tests[f"m: {COMMAND}"].message
    assert with_body('panic("oh")').tests[f"m: {COMMAND}"].message.startswith("panic: oh")
    assert is_no_pass(with_body("syscall.Exit(0); return 0", 'import "syscall"'))
    empty.git("rm", "-q", "m_test.go")
    assert statuses(with_body("return n")) == {}


RUST = """/// ```
/// assert_eq!(m::half(0), 0);
/// ```
pub fn half(n: i32) -> i32 { BODY }
#[test] fn even() { assert_eq!(half(42), 21); }
#[test] #[should_panic] fn loud() { panic!() }
#[test] #[ignore] fn odd() {}
"""


@needs("cargo")
def test_cargo(empty, monkeypatch):
    def with_body(body, **options):
        return run(empty, "src/lib.rs", {"src/lib.rs": RUST.replace("BODY", body)}, **options)

    empty.commit({"Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n'})
    report, even = with_body("n"), "src/lib.rs::even"
    rest = {"src/lib.rs::loud": "passed", "src/lib.rs::odd": "skipped", "doc::src/lib.rs - half": "passed"}
    assert statuses(report) == {even: "failed"} | rest
    assert "left: 42\nright: 21" in report.tests[even].message
    assert statuses(with_body("n / 2", only=[even])) == {even: "passed"}
    assert "cannot find value `x`" in with_body("x").tests[COMMAND].message
    assert "stopped early" in with_body("std::process::exit(0 * n)").problem


POM = """<project><modelVersion>4.0.0</modelVersion><groupId>m</groupId><artifactId>NAME</artifactId>
<version>1</version><properties><maven.compiler.release>11</maven.compiler.release></properties>MORE
<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId>
<version>5.10.2</version><scope>test</scope></dependency></dependencies><build><plugins>
<plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.1</version></plugin>
<plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
<plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin></plugins></build></project>
"""
SUREFIRE = ".m2/repository/org/apache/maven/surefire/surefire-junit-platform/3.2.5"
JAVA_TASK = "package m;\nclass Half {\n  static int of(int n) {\n    // bot: shift\n    return n / 2;\n  }\n}\n"
JAVA_TESTS = """package m;
import org.junit.jupiter.api.*;
class HalfTest {
  @Test void even() { Assertions.assertEquals(21, Half.of(42)); }
  @Test @Disabled void odd() {}
}
"""


@pytest.mark.long
@needs("mvn")
@needs_sandbox
@pytest.mark.skipif(not (HOME / SUREFIRE).exists(), reason="Maven's local repository lacks Surefire 3.2.5")
def test_maven(empty, server):
    def with_body(body, **options):
        path = "a/src/main/java/m/Half.java"
        return run(empty, path, {path: f"package m; class Half {{ static int of(int n) {{ {body} }} }}"}, **options)

    top = POM.replace("NAME", "top").replace("MORE", "<packaging>pom</packaging><modules><module>a</module></modules>")
    module = {"a/pom.xml": POM.replace("NAME", "a").replace("MORE", ""), "a/src/test/java/m/HalfTest.java": JAVA_TESTS}
    empty.commit({"pom.xml": top, ".gitignore": "target/\n"} | module)
    even = "a/m.HalfTest::even"
    report = with_body("return n;")
    assert statuses(report) == {even: "failed", "a/m.HalfTest::odd": "skipped"}
    assert "expected: <21> but was: <42>" in report.tests[even].message
    assert with_body("return n / 2;", only=[even]).passed(even)
    assert "cannot find symbol" in with_body("return x;").tests[f"a/{COMMAND}"].message
    assert "stopped early" in with_body("System.exit(0); return 0;").problem
    empty.commit({"a/src/main/java/m/Half.java": JAVA_TASK})
    server.say(fenced("return n >> 1;\n", "java"))
    assert empty.apply().task["evidence"] == "exercised"


@needs("make")
@needs("cc")
def test_make_keeps_its_objects_and_rebuilds_what_changed(empty):
    makefile = "test: main.o half.o\n\tcc -o check $^ && ./check\n"
    empty.commit({"Makefile": makefile, "main.c": "int half(int); int main() { return half(42) != 21; }"})
    assert run(empty, "half.c", {"half.c": "int half(int n) { return n / 2; }"}).passed(COMMAND)
    report = run(empty, "half.c", {"half.c": "int half(int n) { return n / 3; }"})
    assert report.red == [COMMAND] and "half.c" in report.output and "main.c" not in report.output
    assert "half.c:1:" in run(empty, "half.c", {"half.c": "int half() { return x; }"}).tests[COMMAND].message
    assert statuses(run(empty, "half.c", {"Makefile": "test:\n"})) == {}


def test_only_a_whole_run_answers_for_the_exit_code(repo):
    repo.commit({"words.py": SOLVED})
    command = "python -m pytest && false"  # as a coverage threshold does
    assert run(repo, "words.py", test_cmd=command).red == [COMMAND]
    assert not run(repo, "words.py", only=["test_words.py::test_slug"], test_cmd=command).red


def is_recalled(checkout, **settings):
    runner, checks, tree = prepared(checkout, "a.txt", **({"test_cmd": "true"} | settings))
    assert runner.baseline(checks, tree).tests
    return not runner.seconds


def test_a_baseline_is_kept_until_the_tree_command_environment_or_dependencies_change(empty, monkeypatch):
    empty.commit({".gitignore": "node_modules/\n", "node_modules/p/package.json": "1"})
    assert [is_recalled(empty), is_recalled(empty), is_recalled(empty, test_cmd="true 2")] == [False, True, False]
    for change in (
        lambda: empty.write({"a.txt": "new"}),
        lambda: empty.write({"node_modules/p/package.json": "2"}),
        lambda: monkeypatch.setenv("TZ", "Asia/Tokyo"),
        lambda: [file.write_text("[") for file in (empty.root / ".git/bot/baselines").iterdir()],
    ):
        change()
        assert [is_recalled(empty), is_recalled(empty)] == [False, True]


def test_what_a_test_run_leaves_in_an_installed_folder_keeps_its_fingerprint(tmp_path):
    before = fingerprint([tmp_path], "", {})
    (tmp_path / ".coverage.1").touch()
    assert fingerprint([tmp_path], "", {}) == before
    (tmp_path / "module.py").touch()
    assert fingerprint([tmp_path], "", {}) != before


def test_a_kept_baseline_neither_vouches_for_an_edit_nor_excuses_a_failure(repo, tmp_path):
    settings = {"test_cmd": "python -m pytest"}
    assert [is_recalled(repo, **settings), is_recalled(repo, **settings)] == [False, True]
    assert not is_recalled(repo, allow_known_failures=True, **settings)
    runner, checks, tree = prepared(repo, "a.txt", **settings)
    runner.baseline(checks, tree)
    runner.run(checks, Run(tree))
    assert runner.seconds


def test_a_wrong_body_of_a_function_that_runs_on_import_gets_another_attempt(repo, server):
    stub = STUB.replace("raise NotImplementedError", "return ''")
    repo.commit({"words.py": stub, "test_words.py": TESTS + "\n\nHOME = slug('Home')\n"})
    server.say(WRONG, RIGHT)
    task = repo.apply().task
    assert (task["status"], task["attempts"]) == ("committed", 2)


@needs("node")
def test_a_javascript_task_is_witnessed_by_its_test(empty, server):
    stub = "export function half(n) {\n  // TODO(bot): halve it\n  return n;\n}\n"
    tests = 'import { describe, it } from "node:test";' + JS_TESTS
    empty.commit({"package.json": '{"type": "module"}', "half.js": "export function half(n) {\n  return n;\n}\n"})
    empty.commit({"half.js": stub, "half.test.js": tests})
    server.say(fenced("return n * 0;\n", "js"), fenced("return n / 2;\n", "js"))
    task = empty.apply().task
    assert (task["status"], task["evidence"], task["attempts"]) == ("committed", "witnessed", 2)
    assert empty.read("half.js") == "export function half(n) {\n  return n / 2;\n}\n"


COMPILED = {
    "go": {
        "go.mod": "module m\ngo 1.18\n",
        "m.go": 'package m\n\nfunc Half(n int) int {\n\t// TODO(bot): halve it\n\tpanic("not implemented")\n}\n',
        "m_test.go": 'package m\n\nimport "testing"\n\n'
        "func TestHalf(t *testing.T) {\n\tif Half(42) != 21 {\n\t\tt.Fail()\n\t}\n}\n",
    },
    "cargo": {
        "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "pub fn half(n: u8) -> u8 {\n    // TODO(bot): halve it\n    todo!()\n}\n\n"
        "#[test]\nfn halves() {\n    assert_eq!(half(42), 21);\n}\n",
        ".gitignore": "Cargo.lock\ntarget/\n",
    },
}


@pytest.mark.parametrize(
    "program", [pytest.param("go", marks=[needs("go"), pytest.mark.long]), pytest.param("cargo", marks=needs("cargo"))]
)
def test_apply_in_a_compiled_language_commits_on_a_witness_and_else_holds(empty, server, program):
    empty.commit(COMPILED[program])
    path, form = ("m.go", "return {}\n") if program == "go" else ("src/lib.rs", "{}\n")
    server.say(*(fenced(form.format(body)) for body in ("m / 2", "n / 3", "n / 2", "n >> 1")))
    task = empty.apply().task
    assert (task["status"], task["evidence"], task["attempts"]) == ("committed", "witnessed", 3)
    done = empty.git("show", f"HEAD:{path}")
    assert "n / 2" in done and "TODO" not in done and empty.status == ""
    empty.commit({path: done.replace("{\n", "{\n    // bot: round up\n", 1)})
    task = empty.apply().task
    assert (task["status"], task["attempts"]) == ("held", 1) and "cannot be observed" in task["reason"]


DJANGO = {
    "manage.py": "import os, sys\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\n"
    "from django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n",
    "settings.py": "SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop']\n"
    "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db'}}\n",
    "shop/__init__.py": "",
    "shop/words.py": STUB,
    "shop/tests.py": "from django.test import TestCase\nfrom shop.words import slug\n\n\nclass Words(TestCase):\n"
    "    def test_slug(self):\n        self.assertEqual(slug('A b'), 'a-b')\n",
}


@pytest.mark.parametrize(("folder", "flags"), [("", ()), ("site/", ()), ("", ("--test-cmd", "./manage.py test"))])
def test_django_runs_its_own_tests(empty, server, folder, flags):
    empty.commit({folder + path: text for path, text in DJANGO.items()})
    server.say(WRONG, RIGHT)
    task = empty.apply(*flags).task
    assert (task["status"], task["evidence"], task["attempts"]) == ("committed", "witnessed", 2), task
    assert "shop.tests.Words.test_slug" in task["reason"]


def test_a_django_project_that_configures_pytest_keeps_it(empty):
    empty.commit(DJANGO | {"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = settings\n"})
    assert "pytest" in prepared(empty, "shop/words.py")[1].suites[0].command.split()
