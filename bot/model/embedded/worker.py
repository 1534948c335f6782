"""The child process that downloads, quantises or runs a model. It is started as a script, and imports no `bot`."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

# Weights and settings only: never a model's Python code, nor pickled weights.
FILES = {"allow_patterns": ["*.safetensors", "*.json", "*.jinja"], "ignore_patterns": ["*/*", "consolidated*"]}


class Worker:
    def __init__(self) -> None:
        self._runner: Any = None
        self._chunks: Iterator[dict[str, Any]] = iter(())

    def sizes(self, name: str, folder: str) -> dict[str, int] | None:
        """The bytes in each of a model's files, or None if the hub refuses the model."""
        from huggingface_hub import snapshot_download

        try:
            files = snapshot_download(name, local_dir=folder, dry_run=True, **FILES)  # type: ignore[call-overload]
        except Exception as error:
            responses = (getattr(cause, "response", None) for cause in (error, error.__cause__))
            if any(response is not None and response.status_code in (401, 403, 404) for response in responses):
                return None
            raise
        return {file.filename: file.file_size or 0 for file in files}

    def download(self, name: str, folder: str) -> None:
        from huggingface_hub import snapshot_download

        snapshot_download(name, local_dir=folder, **FILES)  # type: ignore[call-overload]

    def quantise(self, source: str, folder: str) -> None:
        """Stores the weights in five bits. Four need more memory, since mistralrs keeps a repacked copy of those."""
        from mistralrs import ModelDType, Runner, Which

        which = Which.Plain(model_id=source, write_uqff=f"{folder}/q5k.uqff", dtype=ModelDType.BF16)
        Runner(which, in_situ_quant="Q5K", token_source="none")

    def load(self, folder: str, template: str) -> None:
        from mistralrs import Runner, Which

        which = Which.Plain(model_id=folder, from_uqff=sorted(file.name for file in Path(folder).glob("*.uqff")))
        # A cached prompt takes as much memory as a running one, and saves no time with mistralrs 0.9 on a CPU.
        self._runner = Runner(which, max_seqs=1, prefix_cache_n=0, token_source="none", jinja_explicit=template)

    def count(self, text: str) -> int:
        return len(self._runner.tokenize_text(text, False, None)) if text else 0

    def begin(
        self,
        messages: list[dict[str, str]],
        max_tokens: int,
        temperature: float,
        schema: Any,
        thinks: bool,
        top_p: float | None,
    ) -> None:
        """Starts a reply. It is a chat request, because raw completions neither stream nor stop early."""
        from mistralrs import ChatCompletionRequest

        request = ChatCompletionRequest(
            messages=messages,
            model="default",
            stream=True,
            max_tokens=max_tokens,
            temperature=temperature,
            top_k=40,  # this and the next are Ollama's defaults
            top_p=top_p or 0.9,
            repetition_penalty=1.0,
            enable_thinking=thinks,
            logprobs=True,
            top_logprobs=1,
            grammar=json.dumps(schema) if schema else None,
            grammar_type="json_schema" if schema else None,
        )
        self._chunks = _chunks(self._runner.send_chat_completion_request(request))

    def chunk(self) -> dict[str, Any] | None:
        return next(self._chunks, None)

    def stop(self) -> None:
        """Cancels the reply, by dropping the last reference to its stream."""
        self._chunks = iter(())


def _chunks(stream: Iterator[Any]) -> Iterator[dict[str, Any]]:
    for number, event in enumerate(stream):
        choice, usage = event.choices[0], event.usage
        text = choice.delta.content or ""
        if number == 0 and choice.logprobs:
            # mistralrs strips the first token's white space, which after a prefill is a line break and indentation.
            token = bytes(choice.logprobs.bytes or b"").decode("utf-8", "replace")
            text = token if token.lstrip() == text else text
        counts = {"prompt_tokens": usage.prompt_tokens, "output_tokens": usage.completion_tokens} if usage else {}
        reasoning = choice.delta.reasoning_content or ""
        yield {"text": text, "reasoning": reasoning, "finish": choice.finish_reason, **counts}


def _die_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    threading.Thread(target=_die_with_parent, daemon=True).start()
    parent: Connection[Any, Any] = Connection(int(sys.argv[1]))
    worker = Worker()
    while True:
        method, arguments = parent.recv()
        try:
            parent.send(("", getattr(worker, method)(*arguments)))
        except BaseException as error:  # a Rust panic is no `Exception`
            parent.send((str(error) or repr(error), None))


if __name__ == "__main__":
    main()
