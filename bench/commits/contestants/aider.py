"""aider with `--auto-test`, talking only to the model server."""

import json
import shlex

from bench.commits.contestants.entry import Assignment, Claim
from bench.commits.processes import run_limited
from bench.commits.repository import write_files

UNATTENDED = (
    "--yes-always",
    "--no-check-update",
    "--no-analytics",
    "--no-show-release-notes",
    "--no-show-model-warnings",
    "--no-detect-urls",
    "--disable-playwright",
    "--no-suggest-shell-commands",
    "--no-gitignore",
    "--no-pretty",
    "--no-fancy-input",
)


def run_aider(program: str, assignment: Assignment) -> Claim:
    task, home = assignment.task, assignment.logs / "home"
    provider = "openai" if assignment.speaks_openai else "ollama_chat"
    model = f"{provider}/{assignment.model}"
    window = assignment.context_tokens
    # Local metadata spares aider a download; a fixed window spares Ollama a reload at every request.
    metadata = {model: {"max_input_tokens": window, "litellm_provider": provider, "mode": "chat"}}
    extra_params = {} if assignment.speaks_openai else {"num_ctx": window}
    settings = [{"name": model, "edit_format": "whole", "extra_params": extra_params}]
    write_files(
        home, {".aider.model.metadata.json": json.dumps(metadata), ".aider.model.settings.yml": json.dumps(settings)}
    )
    command = [
        program,
        *UNATTENDED,
        f"--model={model}",
        "--auto-test",
        f"--test-cmd={shlex.join(task.language.test_command)}",
        f"--message=Do what the TODO(bot) comment at `{task.symbol}` in {task.path} asks: {task.request}",
        task.path,
    ]
    env = {
        "HOME": str(home),
        "OLLAMA_API_BASE": assignment.url,
        "OPENAI_API_BASE": assignment.url,
        "OPENAI_API_KEY": "unused",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "PYTHONUNBUFFERED": "1",
    }
    with (assignment.logs / "output.log").open("wb") as log:
        ended = run_limited(command, assignment.repo, assignment.seconds, env=env, stdout=log)
    return Claim(reached_limit=ended.timed_out, details={"exit_code": ended.code})
