"""What the project's own test command says, with no help from the bot: which functions run, and what is wrong."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.blanks.functions import Function
from bench.commits.processes import run_limited
from bot.core.text import Splice, spliced

_JS_TRACE = 'globalThis["trace_ID"] ??= [process.getBuiltinModule("fs").writeFileSync(FILE, "")];'
# A statement that creates FILE and changes nothing else.
_TRACES = {
    "python": '"_trace_ID" in globals() or globals().update(_trace_ID=__import__("io").open(FILE, "w").close())',
    "javascript": _JS_TRACE,
    "typescript": _JS_TRACE,
    "go": "traceCall(FILE)",
    "rust": '{ use std::sync::Once; static O: Once = Once::new(); O.call_once(|| std::fs::write(FILE, "").unwrap()); }',
    "java": "new java.io.File(FILE).mkdir();",
}
_GO_HELPER = """
import ("os"; "sync")
var traced sync.Map
func traceCall(file string) { if _, done := traced.LoadOrStore(file, true); !done { os.WriteFile(file, nil, 0o600) } }
"""


@dataclass(frozen=True)
class Suite:
    root: Path
    command: str

    def passes(self, files: Mapping[str, bytes], seconds: float) -> bool:
        with self._written(files):
            return run_limited(["sh", "-c", self.command], self.root, seconds).code == 0

    def covered(self, functions: Sequence[Function], seconds: float) -> set[str]:
        """The functions that leave a trace in one run of the tests."""
        with tempfile.TemporaryDirectory() as folder:
            traces = defaultdict(list)
            files = {}
            for number, function in enumerate(functions):
                trace = _TRACES[function.language].replace("_ID", f"_{number}")
                line = function.statements(trace.replace("FILE", json.dumps(f"{folder}/{number}")))
                traces[function.source].append(Splice(function.body.start, function.body.start, [line]))
                if function.language == "go":
                    package = next(line for line in function.source.lines if line.startswith("package "))
                    files[str(Path(function.source.path).with_name("trace_call.go"))] = (package + _GO_HELPER).encode()
            files |= {source.path: spliced(source.lines, splices).encode() for source, splices in traces.items()}
            self.passes(files, seconds)
            return {functions[int(file.name)].id for file in Path(folder).iterdir()}

    @contextmanager
    def _written(self, files: Mapping[str, bytes]) -> Iterator[None]:
        originals = {path: file.read_bytes() for path in files if (file := self.root / path).exists()}
        try:
            for path, data in files.items():
                (self.root / path).write_bytes(data)
            yield
        finally:
            for path in files:
                if path in originals:
                    (self.root / path).write_bytes(originals[path])
                else:
                    (self.root / path).unlink(missing_ok=True)
