"""Downloads and quantises a model, once."""

import json
import math
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from bot.core.deadline import NEVER
from bot.core.errors import BotError
from bot.core.progress import Progress
from bot.model.embedded.child import CallFailed, Child
from bot.model.embedded.weights import Weights

QUANTISED_SHARE = 0.4  # of 16-bit weights, rounded up
_SUITABLE = "Name an instruction-tuned text model with safetensors weights. A GGUF file needs a server such as Ollama."
# Around a model's own chat template, these make it continue a last assistant message instead of closing it.
_BEFORE = (
    "{%- set bot_prefill = messages[-1]['content'] if messages[-1]['role'] == 'assistant' else '' -%}"
    "{%- set messages = messages[:-1] if bot_prefill else messages -%}"
)
_AFTER = "{{ bot_prefill }}"


class HubRefusal(BotError):
    """The hub does not have the model, or does not give it to this user."""


def prepare(weights: Weights, progress: Progress) -> Weights:
    if not weights.hub_name:
        _check_files(weights, {file.name: file.stat().st_size for file in weights.source.glob("*.*") if file.exists()})
    with _alone(weights, progress):
        if not weights.is_ready():
            weights.discard()
            if weights.hub_name:
                _download(weights, progress)
            _quantise(weights, progress)
            if weights.hub_name:
                shutil.rmtree(weights.source)
    return weights


@contextmanager
def _alone(weights: Weights, progress: Progress) -> Iterator[None]:
    weights.home.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(weights.home.parent / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        progress.note("waiting for another run, which is setting up a model")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _download(weights: Weights, progress: Progress) -> None:
    name, folder = weights.hub_name, weights.source
    _remove_partial_files(folder)
    progress.status(f"asking the hub for {name}")
    try:
        with closing(Child(NEVER, online=True)) as child:
            sizes = child.call("sizes", name, str(folder))
            if sizes is None:
                hint = "Check the name. For a gated or private model, set HF_TOKEN."
                raise HubRefusal(f"the hub refuses {name}", hint)
            _check_files(weights, sizes)
            total = sum(sizes.values())
            progress.note(f"downloading {name}, {_amount(total)}, once")

            def report() -> None:
                done = min(_bytes_in(folder), total)
                progress.status(f"downloading: {_amount(done)} of {_amount(total)}, {done / max(total, 1):.0%}")

            child.call("download", name, str(folder), waiting=report)
    except CallFailed as failure:
        hint = "Check the network and run again. Offline, pass a model's folder with --model, or start a server."
        raise BotError(f"could not download {name}: {failure}", hint) from failure
    finally:
        _remove_partial_files(folder)


def _remove_partial_files(folder: Path) -> None:
    """Deletes unfinished downloads, which the hub's client never resumes."""
    for partial in folder.rglob("*.incomplete"):
        partial.unlink()


def _check_files(weights: Weights, sizes: Mapping[str, int]) -> None:
    size = sum(size for name, size in sizes.items() if name.endswith(".safetensors"))
    if "config.json" not in sizes or not any(name.endswith(".safetensors") for name in sizes):
        raise BotError(f"{weights.name} is no model folder with config.json and safetensors weights", _SUITABLE)
    if size > (memory := psutil.virtual_memory().total):
        message = f"{weights.name} has {_amount(size)} of weights, and this machine {_amount(memory)} of memory"
        raise BotError(message, "Name a smaller model.")
    weights.home.mkdir(parents=True, exist_ok=True)
    needed = size * (QUANTISED_SHARE + bool(weights.hub_name))
    if needed > shutil.disk_usage(weights.home).free + _bytes_in(weights.home):
        message = f"{weights.name} needs {_amount(needed)} of disk space in {weights.home.parent}"
        raise BotError(message, "Free some, or set XDG_CACHE_HOME to a larger disk.")


def _quantise(weights: Weights, progress: Progress) -> None:
    try:
        template = _chat_template(weights.source)
        trained = json.loads((weights.source / "config.json").read_bytes()).get("max_position_embeddings", 0)
        shutil.rmtree(weights.quantised, ignore_errors=True)
        weights.quantised.mkdir()
        progress.note(f"quantising {Path(weights.name).name} to 5 bits, once")
        started = time.monotonic()
        with closing(Child(NEVER)) as child:
            child.call(
                "quantise",
                str(weights.source),
                str(weights.quantised),
                waiting=lambda: progress.status(f"quantising: {time.monotonic() - started:.0f} s"),
            )
        billions = sum(map(_parameters, weights.source.glob("*.safetensors"))) / 1e9
    except (CallFailed, ValueError) as failure:
        hint = f"{_SUITABLE} Deleting {weights.home} starts afresh."
        raise BotError(f"cannot run {weights.name}: {failure}", hint) from failure
    weights.template.write_text(_BEFORE + template.removesuffix("\n") + _AFTER, "utf-8")
    weights.keep(trained_window=trained, billions=billions)
    progress.note(f"keeping {_amount(_bytes_in(weights.quantised))} in {weights.home.parent}")


def _chat_template(source: Path) -> str:
    separate, config = source / "chat_template.jinja", source / "tokenizer_config.json"
    if separate.is_file():
        return separate.read_text("utf-8")
    template = json.loads(config.read_bytes()).get("chat_template") if config.is_file() else None
    if isinstance(template, list):
        template = next((entry["template"] for entry in template if entry["name"] == "default"), None)
    if not template:
        raise ValueError("it has no chat template")
    return str(template)


def _parameters(file: Path) -> int:
    """Counts parameters from the JSON table of tensors at the start of each safetensors file."""
    with file.open("rb") as stream:
        tensors = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
    return sum(math.prod(tensor["shape"]) for name, tensor in tensors.items() if name != "__metadata__")


def _bytes_in(folder: Path) -> int:
    total = 0
    for file in folder.rglob("*"):
        with suppress(FileNotFoundError):  # a finished download moves
            total += file.stat().st_size
    return total


def _amount(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
