"""Runs the steps of action.yml as a runner would, in a fresh shallow checkout."""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.checkout import Checkout
from tests.conftest import needs_sandbox
from tests.github import REPOSITORY, TOKEN, WRITER
from tests.github_schemas import event_payload
from tests.hooked import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
SANDBOX_WORKS = not needs_sandbox.args[0]


@dataclass
class Finished:
    code: int
    log: str
    outputs: dict
    summary: str

    @property
    def commands(self):
        """The lines of the log that a runner would obey."""
        obeyed, password = [], None
        for line in self.log.splitlines():
            if password:
                password = None if line == f"::{password}::" else password
            elif line.startswith("::stop-commands::"):
                password = line.removeprefix("::stop-commands::")
            elif line.lstrip().startswith("::") or "##[" in line:
                obeyed.append(line)
        assert not password, "commands are still stopped"
        return obeyed


class Runner:
    def __init__(self, github, folder):
        self.github = github
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.temp = self.folder / "temp"
        self.temp.mkdir()
        self.workspace = Checkout(self.folder / "words")
        Checkout(self.folder).git("clone", "-q", "--depth=1", github.bare.root.as_uri())

    def run(self, event, payload, run_id=7, **inputs):
        (self.temp / "event.json").write_text(json.dumps(event_payload(event, payload)))
        given = {"command": "bot", "sandbox": "" if SANDBOX_WORKS else "off"}
        given |= {name.replace("_", "-"): value for name, value in inputs.items()}
        assert set(given) <= set(ACTION["inputs"])
        context = {"github.token": TOKEN}
        for name, declared in ACTION["inputs"].items():
            context[f"inputs.{name}"] = given.get(name, _expanded(declared.get("default", ""), context))
        files = {name: self.temp / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        env = {"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": self.temp / "event.json", "RUNNER_TEMP": self.temp}
        env |= {"GITHUB_REPOSITORY": REPOSITORY, "GITHUB_REF": payload.get("ref", "refs/heads/main")}
        env |= {"GITHUB_SERVER_URL": self.github.url, "GITHUB_API_URL": self.github.api_url}
        env |= {"GITHUB_RUN_ID": str(run_id), "GITHUB_ACTION_PATH": ROOT, "no_proxy": "127.0.0.1", **files}
        for file in files.values():
            file.write_text("")
        [step] = ACTION["runs"]["steps"]
        (self.temp / "step.sh").write_text(_expanded(step["run"], context))
        done = subprocess.run(
            [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", self.temp / "step.sh"],
            cwd=self.workspace.root,
            env=os.environ | env | {name: _expanded(value, context) for name, value in step["env"].items()},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert not done.stderr and "cli/main.py" not in done.stdout, done.stdout + done.stderr
        assert not self.github.violations, self.github.violations
        written = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
        context |= {f"steps.{step['id']}.outputs.{name}": value for name, value in written.items()}
        outputs = {name: _expanded(output["value"], context) for name, output in ACTION["outputs"].items()}
        finished = Finished(done.returncode, done.stdout, outputs, files["GITHUB_STEP_SUMMARY"].read_text())
        assert finished.commands == [] and TOKEN not in finished.log + finished.summary
        return finished


def _expanded(text, context):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context[match[1]], text)


def comment_event(github, body, user=WRITER, **issue):
    comment = dict(github.add_comment("issues", body, user), author_association="MEMBER")
    issue = issue or {"number": 1, "pull_request": {"url": ""}}
    return "issue_comment", {"action": "created", "sender": user, "issue": issue, "comment": comment}


def review_event(github, body, **fields):
    comment = github.add_comment("pulls", body, WRITER, **({"path": "words.py", "side": "RIGHT"} | fields))
    payload = {"action": "created", "sender": WRITER, "pull_request": {"number": 1}, "comment": comment}
    return "pull_request_review_comment", payload


def pull_event():
    return "pull_request", {"action": "synchronize", "sender": WRITER, "pull_request": {"number": 1}}


def push_event(branch, before, **fields):
    payload = {"ref": f"refs/heads/{branch}", "before": before, "created": not before.strip("0"), "deleted": False}
    return "push", payload | {"sender": WRITER, "repository": {"default_branch": "main"}} | fields
