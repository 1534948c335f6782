"""The suite that the user really runs: skips, monorepos and the tools that start tests."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from bot.languages.javascript.yarn import relocated
from bot.verify.dependents import dependent_files
from tests.checkout import BASICS, RIGHT, STUB, TESTS
from tests.conftest import needs_sandbox
from tests.scripted import fenced
from tests.test_runners import JAVA_TASK, OUTSIDE, needs, run, statuses

pytestmark = pytest.mark.integration
JUNIT = [Path("/usr/share/java", name) for name in ("junit4.jar", "hamcrest.jar")]


def install(checkout, *command, **variables):
    """With the developer's settings for package registries."""
    env = OUTSIDE | {"PATH": os.environ["PATH"]} | variables
    subprocess.run(command, cwd=checkout.root, env=env, check=True, capture_output=True)


def witnessed(repo, server, *flags):
    server.say(RIGHT)
    task = repo.apply(*flags).task
    assert (task["status"], task["evidence"]) == ("committed", "witnessed"), task


@pytest.mark.parametrize(
    "skip",
    [
        "@pytest.mark.skipif('DATABASE_URL' not in os.environ, reason='no')\ndef test_stored(): pass\n",
        "if not os.environ.get('DATABASE_URL'):\n    pytest.skip(allow_module_level=True)\ndef test_stored(): pass\n",
    ],
    ids=["a test", "a module"],
)
def test_a_test_that_skips_for_want_of_a_variable_holds_the_edit(repo, server, monkeypatch, skip):
    monkeypatch.setenv("DATABASE_URL", "sqlite://")
    monkeypatch.setenv("OTHER_FLAG", "1")
    repo.commit({"test_store.py": f"import os, pytest\nos.environ.get('OTHER_FLAG')\n{skip}"})
    server.say(RIGHT)
    task = repo.apply().task
    assert task["status"] == "held" and task["reason"].startswith("test_store.py")
    assert "for want of DATABASE_URL; add that to pass_env" in task["reason"]
    assert repo.bot("accept", task["id"], "--pass-env", "DATABASE_URL").code == 0


def test_a_test_that_skips_for_the_user_too_holds_nothing(repo, server, monkeypatch):
    monkeypatch.setenv("APP_MODE", "1")
    skip = "@pytest.mark.skipif(not os.environ.get('NOT_SET_HERE'), reason='APP_MODE')\ndef test_other(): pass\n"
    repo.commit({"test_store.py": f"import os, pytest\n{skip}"})
    witnessed(repo, server)


@needs_sandbox
def test_a_test_that_skips_for_want_of_a_port_shows_in_doctor(repo, server):
    with socket.create_server(("127.0.0.1", 0)) as database:
        address = database.getsockname()
        probe = f"    if socket.socket().connect_ex({address}):\n        pytest.skip()\n"
        repo.commit({"test_words.py": f"import socket, pytest\ndef test_a(): pass\ndef test_stored():\n{probe}"})
        said = f"test_words.py::test_stored skips, and may need port {address[1]}"
        assert said in " ".join(repo.bot("doctor").out.split())
        assert set(statuses(run(repo, "words.py", test_ports=(str(address[1]),))).values()) == {"passed"}


def test_a_suite_that_the_set_up_breaks_costs_no_model_call(repo, server, monkeypatch):
    monkeypatch.setenv("APP_MODE", "1")
    repo.commit({"test_words.py": f"import os\nos.environ['APP_MODE']\n{TESTS}"})
    assert "pass_env" in repo.apply().task["reason"] and not server.requests


def test_tests_see_tags_and_may_set_their_own_import_path(empty, server):
    tagged = "\ndef test_tag():\n    assert __import__('subprocess').getoutput('git describe --tags')[:2] == 'v1'\n"
    empty.commit(BASICS | {"code/words.py": STUB, "test_words.py": TESTS + tagged})
    empty.git("tag", "v1")
    witnessed(empty, server, "--test-cmd", "PYTHONPATH=code pytest")


@pytest.mark.parametrize(
    ("manifest", "own", "uses"),
    [
        ("package.json", '{{"name": "@x/{}"', ', "dependencies": {{"@x/{}": "*"}}'),
        ("pyproject.toml", '[project]\nname = "x-{}"\n', 'dependencies = ["X_{}>=1"]\n'),
        ("Cargo.toml", '[package]\nname = "{}"\n', "[dependencies]\n{}.workspace = true\n"),
        ("go.mod", "module x.org/{}\n", "require x.org/{} v0.0.0\n"),
        ("pom.xml", "<artifactId>{}</artifactId>", "<dependency><artifactId>{}</artifactId></dependency>"),
    ],
)
def test_dependents_are_found_through_other_packages(empty, manifest, own, uses):
    needed = {"a": "none", "b": "a", "c": "b", "ab": "none", "d": "ab"}
    files = {f"{name}/{manifest}": own.format(name) + uses.format(other) for name, other in needed.items()}
    empty.write(files)
    assert [path.partition("/")[0] for path in dependent_files(empty.root, list(files), "a/src/x")] == ["b", "c"]


def test_an_edit_that_breaks_a_dependent_package_is_not_committed(empty, server):
    user = "import sys\nsys.path.append('../a')\nfrom words import slug\n"
    user += "def test_b():\n    assert slug('x  y') == 'x-y'\n"
    manifests = {f"{name}/pyproject.toml": f'[project]\nname = "{name}"\ndependencies = ["a"]\n' for name in "ab"}
    empty.commit(manifests | {"a/words.py": STUB, "a/test_words.py": TESTS, "b/test_b.py": user})
    server.say(fenced("def slug(title):\n    return title.lower().replace(' ', '-')\n"), RIGHT)
    task = empty.apply().task
    assert (task["status"], task["attempts"]) == ("committed", 2), task


@pytest.mark.parametrize(
    ("location", "moved"),
    [
        ("../.yarn/berry/cache/a.zip/a/", "../../me/.yarn/berry/cache/a.zip/a/"),
        ("./.yarn/__virtual__/a-1/2/.yarn/berry/a/", "./.yarn/__virtual__/a-1/3/me/.yarn/berry/a/"),
        ("./.yarn/__virtual__/a-1/0/cache/a/", "./.yarn/__virtual__/a-1/0/cache/a/"),
        ("./packages/a/", "./packages/a/"),
    ],
)
def test_paths_out_of_a_yarn_project_lead_to_the_same_place_from_a_checkout(location, moved):
    entry = '"packageLocation": "{}",'.format
    assert relocated(entry(location), Path("/home/me/app"), Path("/home/scratch/app")) == entry(moved)


@pytest.mark.long
@needs("uv")
@pytest.mark.parametrize("flags", [(), ("--sandbox", "off")], ids=["sandbox", "none"])
def test_uv_run_leaves_the_environment_as_it_is(empty, server, back_end, flags):
    project = '[project]\nname = "words"\nversion = "1"\ndependencies = ["pytest"]\n'
    project += '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    empty.write(BASICS | {"pyproject.toml": project, "src/words/__init__.py": STUB, "tests/test_words.py": TESTS})
    install(empty, "uv", "sync", "--python", sys.executable)
    empty.commit({})
    pointers = {path: path.read_text() for path in empty.root.glob(".venv/**/*.pth")}
    witnessed(empty, server, "--test-cmd", "uv run pytest", *flags)
    assert str(empty.root) in str(pointers.values()) and pointers == {path: path.read_text() for path in pointers}


@pytest.mark.long
@needs("tox")
@pytest.mark.parametrize("manifest", ["tox.ini", "pyproject.toml"])
def test_a_prepared_tox_environment(empty, server, back_end, manifest):
    settings = {
        "tox.ini": "[testenv]\npackage = skip\ndeps = pytest\ncommands = pytest\n",
        "pyproject.toml": '[tool.tox.env_run_base]\npackage = "skip"\ndeps = ["pytest"]\ncommands = [["pytest"]]\n',
    }
    empty.commit(BASICS | {manifest: settings[manifest], "words.py": STUB, "test_words.py": TESTS})
    install(empty, "tox", "-e", "py", "--notest")
    assert statuses(run(empty, "words.py", test_cmd="tox -e py")) == {
        "test_words.py::test_double": "passed",
        "test_words.py::test_slug": "failed",
    }
    witnessed(empty, server, "--test-cmd", "tox -e py")


@pytest.mark.long
@needs("npm")
def test_yarn_plug_and_play(empty, server, back_end, tmp_path, private_home, monkeypatch):
    install(empty, "npm", "install", "--prefix", str(tmp_path / "yarn"), "@yarnpkg/cli-dist@4")
    (programs := tmp_path / "yarn/bin").mkdir()
    shutil.copy(tmp_path / "yarn/node_modules/@yarnpkg/cli-dist/bin/yarn.js", programs / "yarn")
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    manifest = {"scripts": {"test": "node half.test.js"}, "dependencies": {"is-number": "7.0.0"}}
    half = "require('is-number');\nexports.half = function (n) {\n  // bot: implement this\n};\n"
    check = "require('node:assert').equal(require('./half.js').half(4), 2);\n"
    empty.write({"package.json": json.dumps(manifest), "half.js": half, "half.test.js": check, "yarn.lock": ""})
    registry = subprocess.check_output(["npm", "config", "get", "registry"], env=OUTSIDE, text=True).strip()
    settings = {"YARN_NPM_REGISTRY_SERVER": registry, "YARN_ENABLE_IMMUTABLE_INSTALLS": "0"}
    install(empty, "yarn", "install", HOME=str(private_home), YARN_ENABLE_TELEMETRY="0", **settings)
    empty.commit({".gitignore": ".pnp.*\n.yarn/\n"})
    server.say(fenced("return n / 2;\n", "js"))
    task = empty.apply().task
    assert (task["status"], task["evidence"]) == ("committed", "witnessed"), task


@pytest.mark.long
@needs("gradle")
@pytest.mark.skipif(not all(map(Path.exists, JUNIT)), reason="JUnit 4 is not installed")
def test_gradle(empty):
    def with_body(body):
        return run(empty, path, {path: JAVA_TASK.replace("return n / 2;", body)})

    path, even = "a/src/main/java/m/Half.java", "m.HalfTest::even"
    build = f"plugins {{ id 'java' }}\ndependencies {{ testImplementation files({list(map(str, JUNIT))}) }}\n"
    test = "package m;\npublic class HalfTest {\n  @org.junit.Test public void even() { assert Half.of(4) == 2; }\n}\n"
    empty.commit({"settings.gradle": "include 'a'\n", "a/build.gradle": build, "a/src/test/java/m/HalfTest.java": test})
    assert statuses(with_body("return n;")) == {even: "failed"}
    assert statuses(with_body("return n / 2;")) == {even: "passed"}
    assert "cannot find symbol" in str(with_body("return x;").tests)
    assert not with_body("System.exit(0); return 0;").passed(even)
