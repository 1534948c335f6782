"""A model small enough to write down, and a hub on loopback that serves it."""

import hashlib
import json
import struct
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from tests.scripted import ScriptedServer

WIDTH = 256  # one token and one dimension for each byte
END = 256
# Its layers do nothing, so each token decides the next alone. After `x` it never ends.
NEXT = {">": "o", "o": "k", "k": None, ":": "\n", "\n": "\t", "\t": "1", "1": None, "x": "y", "y": "x"}
TEMPLATE = "{% for m in messages %}{{ m.content }}<end>{% endfor %}{% if add_generation_prompt %}>{% endif %}"


def _tensors():
    """Each one's shape, and the cells that hold a one."""
    tensors = {
        "model.embed_tokens.weight": ((WIDTH + 1, WIDTH), [(byte, byte) for byte in range(WIDTH)]),
        "lm_head.weight": ((WIDTH + 1, WIDTH), [(ord(b) if b else END, ord(a)) for a, b in NEXT.items()]),
    }
    for name in ("norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"):
        tensors[f"model.{name}.weight"] = ((WIDTH,), [(0, column) for column in range(WIDTH)])
    for name in [*(f"self_attn.{letter}" for letter in "qkvo"), "mlp.gate", "mlp.up", "mlp.down"]:
        tensors[f"model.layers.0.{name}_proj.weight"] = ((WIDTH, WIDTH), [])
    return tensors


def _safetensors():
    header, data = {}, bytearray()
    for name, (shape, ones) in _tensors().items():
        start = len(data)
        data += bytes(4 * WIDTH * (shape[0] if len(shape) > 1 else 1))
        for row, column in ones:
            struct.pack_into("<f", data, start + 4 * (row * WIDTH + column), 1)
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [start, len(data)]}
    table = json.dumps(header).encode()
    table += b" " * (-len(table) % 8)
    return struct.pack("<Q", len(table)) + table + data


def _tokenizer():
    hidden = [*range(33), *range(127, 161), 173]
    vocabulary = {chr(256 + hidden.index(byte) if byte in hidden else byte): byte for byte in range(256)}
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {
        "added_tokens": [{"id": END, "content": "<end>", "special": True, **flags}],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocabulary | {"<end>": END}, "merges": []},
    }


def model_files():
    config = {"architectures": ["LlamaForCausalLM"], "hidden_act": "silu", "rms_norm_eps": 1e-5, "rope_theta": 1e4}
    config |= {"hidden_size": WIDTH, "intermediate_size": WIDTH, "vocab_size": WIDTH + 1, "num_hidden_layers": 1}
    config |= {"num_attention_heads": 4, "num_key_value_heads": 4, "max_position_embeddings": 100_000}
    documents = {
        "config.json": config,
        "tokenizer.json": _tokenizer(),
        "tokenizer_config.json": {"eos_token": "<end>", "chat_template": TEMPLATE},
    }
    files = {name: json.dumps(document).encode() for name, document in documents.items()}
    return files | {"model.safetensors": _safetensors(), "modeling.py": b"raise SystemExit", "model.bin": b"pickle"}


class Hub(ScriptedServer):
    """It has the model under one name, and refuses every other."""

    def __init__(self, name):
        super().__init__()
        self.files = model_files()
        self.stalls = False  # half way through the weights
        self.stalled = threading.Event()
        self._name = name

    def _serve(self, path):
        if self._name not in path:
            return 403, b"{}"
        if "/resolve/" in path:
            return 200, self.files[path.rpartition("/")[2]]
        if "/tree/" in path:
            listing = [
                {"type": "file", "path": name, "size": len(data), "oid": _etag(data)}
                for name, data in self.files.items()
            ]
            return 200, json.dumps(listing).encode()
        siblings = [{"rfilename": name} for name in self.files]
        return 200, json.dumps({"id": self._name, "sha": "a" * 40, "siblings": siblings}).encode()

    def _handler(self):
        hub = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                hub.requests.append(f"{self.command} {self.path}")
                status, data = hub._serve(self.path.partition("?")[0])
                self.send_response(status)
                for name, value in {
                    "Content-Length": len(data),
                    "ETag": _etag(data),
                    "X-Repo-Commit": "a" * 40,
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command == "GET":
                    with suppress(OSError):
                        self.wfile.write(data[: len(data) // 2])
                        if hub.stalls and self.path.endswith(".safetensors"):
                            hub.stalled.set()
                            hub._closing.wait()
                        self.wfile.write(data[len(data) // 2 :])

            do_HEAD = do_GET

            def log_message(self, *arguments):
                pass

        return Handler


def _etag(data):
    return hashlib.sha1(data).hexdigest()
