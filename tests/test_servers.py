"""Ollama and OpenAI-compatible servers: choosing, waiting, counting, and each way of failing."""

import json
import socket
import ssl
from contextlib import closing

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import BotError
from bot.core.settings import Settings
from bot.model.client import Model
from bot.model.discover import ollama_url
from bot.model.server import Message, Overflow, Request, StreamError
from bot.model.tokens import bound_counter, served_counter
from tests.checkout import RIGHT
from tests.scripted import Raw, ScriptedServer

REQUEST = Request((Message("user", "hi"),), 50)
DONE = json.dumps({"done": True, "done_reason": "stop"})


def token(text):
    return json.dumps({"message": {"content": text}, "done": False}, ensure_ascii=False)


def model(server, suffix="", **settings):
    return Model(Settings(url=server.url + suffix, **settings))


@pytest.mark.parametrize("suffix", ["", "/v1"])
def test_the_best_local_coder_is_chosen(server, suffix):
    names = ["llama3:8b", "coder:1.5b", "coder:7b", "coder:7b-base", "coder:32b", "coder:14b-cloud", "code-embed:9b"]
    server.models = [*({"name": name} for name in names), {"name": "coder:13b", "remote_host": "https://example.com"}]
    assert model(server, suffix).info.name == "coder:7b"
    with pytest.raises(BotError, match="runs in the cloud"):
        _ = model(server, suffix, model="coder:13b", from_repository=frozenset({"model"})).info
    with pytest.raises(BotError, match="has no model `coder:3b`"):
        _ = model(server, suffix, model="coder:3b").info


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("qwen2.5-coder:7b", "starcoder2:15b"),
        ("llama3:8b", "codellama:13b-code"),
        ("starcoder2:15b-instruct", "llama3:8b"),
        ("gpt-oss:20b", "gemma3:270m"),
        ("llama3:8b", "qwen3-coder:30b"),
    ],
)
def test_a_model_that_can_do_the_work_is_preferred(server, better, worse):
    server.models = [{"name": worse}, {"name": better}]
    assert model(server).info.name == better


def test_a_loaded_model_is_preferred_unless_its_template_has_no_turns(server):
    server.models = [{"name": "coder:7b"}, {"name": "other:3b"}]
    server.routes["/api/ps"] = {"models": [{"name": "other:3b"}]}
    assert model(server).info.name == "other:3b"
    server.routes["/api/show"] = lambda body: {"template": "{{ .Prompt }}" if "other" in body["model"] else ".Messages"}
    assert model(server).info.name == "coder:7b"


def test_ollama_loads_a_model_with_the_users_window_and_no_penalties(server):
    def load(body):
        assert "num_ctx" not in body["options"]
        server.routes["/api/ps"] = {"models": [{"name": "scripted:latest", "context_length": 7000}]}
        return Raw([1.5, "{}"])

    server.routes = {"/api/ps": {"models": [{"name": "scripted-2:latest"}]}, "/api/generate": load}
    model(server, stall_timeout=1).ask(REQUEST)
    options = server.requests[0]["options"]
    assert [options[name] for name in ("num_ctx", "repeat_penalty", "presence_penalty")] == [7000, 1, 0]


def test_llama_cpps_router_is_asked_about_its_loaded_model(server):
    server.routes = {
        "/v1/models": {"data": [{"id": "coder-7b"}, {"id": "a/b:3b", "status": {"value": "loaded"}}]},
        "/props": {"role": "router", "default_generation_settings": {"n_ctx": 0}},
        "/props?model=a%2Fb%3A3b": {"default_generation_settings": {"n_ctx": 9000}},
    }
    assert model(server, "/v1").capacity.window == 9000


def test_empty_events_are_a_stall_but_may_come_before_a_slow_first_token(server):
    server.say(Raw([token(""), 1.4, token("a"), DONE]), Raw([token("a"), *[token(""), 0.1] * 50, DONE]))
    assert model(server, stall_timeout=1).ask(REQUEST).text == "a"
    with pytest.raises(BotError, match="stalled"):
        model(server, stall_timeout=1).ask(REQUEST)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [({}, "Set BOT_API_KEY"), ({"api_key": "k"}, "was sent"), ({"api_key": "k", "from_repository": {"url"}}, "--url")],
)
def test_the_advice_on_a_key_depends_on_whether_one_was_sent(server, settings, advice):
    server.routes["/api/tags"] = Raw([""], 401)
    with pytest.raises(BotError) as refusal:
        _ = model(server, **settings).info
    assert advice in refusal.value.hint


def test_a_private_ca_is_named_until_it_is_trusted(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with closing(ScriptedServer(context)) as server:
        with pytest.raises(BotError, match=r"certificate .* is not trusted"):
            _ = model(server).info
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert model(server).info.name == "scripted"


@pytest.mark.parametrize(
    ("row", "ending"),
    [
        ("        [0, 0, 0, 0, 0, 0, 0, 0],\n", "stop"),
        ("| a thing | another thing | yes |\n", "stop"),
        ("And so on, and so on, and so on.\n", "repetition"),
    ],
)
def test_equal_rows_of_a_table_are_no_loop(server, row, ending):
    server.say(row * 12)
    assert model(server).ask(Request(REQUEST.messages, 500)).ending == ending


def test_the_window_is_the_servers(server):
    assert model(server, window=99999).capacity.window == 8192
    server.shown["parameters"] = "stop x\nnum_ctx    6000"
    assert model(server).capacity.window == 6000
    server.routes["/api/ps"] = {"models": [{"name": "scripted:latest", "context_length": 2048}]}
    assert model(server).capacity.window == 2048
    instance = {"id": "scripted:latest", "config": {"context_length": 3000}}
    server.routes["/api/v1/models"] = {"models": [{"key": "x", "loaded_instances": [instance]}]}
    assert model(server, "/v1").capacity.window == 3000
    server.routes["/props"] = {"default_generation_settings": {"n_ctx": 1024}, "total_slots": 2}
    assert (model(server, "/v1").capacity.window, model(server, "/v1").capacity.slots) == (1024, 2)


def test_vllm_counts_and_continues_a_reply(server):
    server.routes = {"/v1/models": {"data": [{"id": "m", "max_model_len": 900}]}, "/tokenize": {"tokens": [1, 2, 3]}}
    vllm = model(server, "/v1")
    vllm.ask(Request(REQUEST.messages, 50, prefill="def"))
    assert (vllm.capacity.window, vllm.server.count("anything")) == (900, 3)
    assert (server.requests[0]["continue_final_message"], server.requests[0]["add_generation_prompt"]) == (True, False)


def test_a_prompt_over_the_window_is_never_sent(server):
    with pytest.raises(Overflow):
        model(server).ask(Request((Message("user", "word " * 5000),), 50))
    assert server.requests == []


def test_a_slow_model_is_waited_for_and_a_stalled_one_is_not(server):
    server.say(Raw([1.3, token("a\u2028"), 0.5, token("b"), 0.5, DONE]), Raw([token("a"), 0.5, ": ping", 9, DONE]))
    assert model(server, stall_timeout=1).ask(REQUEST).text == "a\u2028b"
    with pytest.raises(BotError, match="stalled"):
        model(server, stall_timeout=1).ask(REQUEST)


def test_a_loading_model_is_waited_for(server):
    server.say(Raw(['{"error": {"type": "unavailable_error"}}'], 503), "ready")
    assert model(server, "/v1").ask(REQUEST).text == "ready"


@pytest.mark.parametrize(
    ("response", "error", "message"),
    [
        (Raw([token("a"), '{"error": "out of memory"}']), StreamError, "failed in mid-reply: out of memory"),
        (Raw(["<html>"]), StreamError, "no reply"),
        (Raw(['{"error": "runner died"}'], 500), StreamError, "HTTP 500: runner died"),
        (Raw([""], 401), BotError, "refuses access"),
        (Raw(["<h1>Down for maintenance</h1>"], 503), BotError, "out of service"),
        (Raw(["[" * 100_000]), StreamError, "no reply"),
        (Raw(['{"error": {"type": "exceed_context_size_error", "message": "long"}}'], 400), Overflow, "long"),
    ],
)
def test_each_failure_has_its_message(server, response, error, message):
    server.say(response)
    with pytest.raises(error, match=message):
        model(server).ask(REQUEST)


def test_a_server_that_is_down():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(BotError, match="no model server answers"):
            _ = Model(Settings(url=f"127.0.0.1:{unused.getsockname()[1]}")).info


def test_a_reply_cut_short_costs_one_attempt_and_a_failing_server_the_run(repo, server):
    cut = token("\n    title = title.lower()\n    return title")
    failure = Raw(['{"error": "boom"}'])
    length = json.dumps({"done": True, "done_reason": "length"})
    server.say(Raw([cut, length]), Raw([cut]), "\n" + "    title += 'x'\n" * 50, failure, failure, RIGHT)
    before = repo.state()
    ran = repo.apply()
    assert all(
        sign in ran.err for sign in ("its token limit", "without finishing it", "a loop", "error: the server failed")
    )
    assert (ran.code, ran.task["status"]) == (2, "skipped") and repo.state() == before


def test_a_repository_cannot_send_code_or_a_key_elsewhere(server, monkeypatch):
    untrusted = frozenset({"url"})
    monkeypatch.setattr("bot.model.discover.Http", None)  # so that a failure of the guard sends nothing
    with pytest.raises(BotError, match="on another machine"):
        _ = Model(Settings(url="http://127.0.0.1@host.invalid", from_repository=untrusted)).info
    monkeypatch.undo()
    monkeypatch.setenv("HTTP_PROXY", f"{server.url}/proxy")
    _ = model(server, api_key="key", from_repository=untrusted).info
    assert not any("Authorization" in headers for headers in server.headers)
    _ = model(server, api_key="key").info
    assert server.headers[-1]["Authorization"] == "Bearer key"


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":99", "http://127.0.0.1:99"),
        ("::1", "http://[::1]:11434"),
        ("https://localhost/ollama/", "https://localhost/ollama"),
    ],
)
def test_ollama_host(host, url):
    assert ollama_url(host) == url


def test_the_served_vocabulary_counts(server):
    vocabulary = {
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "smollm",
        "tokenizer.ggml.tokens": ["ab", "Ġab"],
    }
    server.shown["model_info"] |= vocabulary
    assert model(server).server.count(" ab" * 100) == 102


@given(st.text(st.characters(), max_size=50) | st.just("<|endoftext|>" + " " * 100_000))
def test_any_text_can_be_counted(text):
    size = len(text.encode("utf-8", "surrogatepass"))
    assert size / 4 <= bound_counter()(text) <= size
    assert served_counter([], "")(text) >= size
