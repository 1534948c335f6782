"""The index, plans, exact answers, structured replies and the tool loop, without running any project's tests."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import BotError, Rejected
from bot.core.outcome import Usage
from bot.core.progress import Progress
from bot.core.settings import Settings
from bot.core.task import Place, Task
from bot.git.repo import Repo
from bot.index import definitions as index_module
from bot.index.definitions import Index
from bot.model.calls import ToolCall, read_call
from bot.model.client import Model, Reply
from bot.model.structured import Adviser, object_schema
from bot.model.tokens import bound_counter
from bot.sources.requests.answer import OPINION, Answerer
from bot.sources.requests.explore import Explorer
from bot.sources.requests.finder import Finder
from bot.sources.requests.planner import Planner
from bot.sources.requests.roles import adviser_for
from bot.sources.requests.tools import TOOLS
from tests.scripted import Raw

FILES = {
    "shop/cart.py": '''\
LIMIT = 10


class Cart:
    def total(self):
        """The sum of all prices."""
        return round_price(0)

    def name(self):
        return "round_price"


def round_price(price):
    """Cuts a price to whole cents."""
    return round(price, 2)
''',
    "shop/bill.py": "def total(lines):\n    return sum(lines)\n\n\ndef send(address):\n    return address\n",
    "my lib/日付.js": "/** Reads a calendar day. */\n\nfunction parseDay(text) {\r\n  return text;\r\n}",
    "tests/test_cart.py": "def test_cart():\n    assert round_price(1)\n",
    "vendor/other.py": "def send():\n    pass\n",
    "README.md": "# Shop\n",
    "migrations/README": "Generic configuration.\n",
}


@pytest.fixture
def finder(empty, server):
    empty.commit(FILES)
    repo = Repo(empty.root)
    return Finder(Index(repo, repo.tree("HEAD")), Adviser(Model(Settings(url=server.url))), Progress())


def plan(finder, text, *places):
    return [str(step) for step in Planner(finder).plan(text, places)]


def answer(finder, text, *places):
    return Answerer(finder).answer(Task("id", "", 0, None, text), places).answer


def test_code_finds_the_targets_that_a_request_names_or_describes(finder, server):
    send, rounding = "send in shop/bill.py", "round_price in shop/cart.py"
    expected = {
        "make send check the name": [send],
        "Fix ROUND_PRICE": [rounding],
        "use round_price in send": [send],
        "make send raise Cart instead of calling round_price": [send],
        "make send and round_price accept None": [send, rounding],
        "fix the total method of Cart": ["Cart.total in shop/cart.py"],
        "make total in bill.py return a float": ["total in shop/bill.py"],
        "fix shop/bill.py:6": [send],
        "round_priceを使うようにsendを修正して": [send],
        "in my lib/日付.js, handle null": ["parseDay in my lib/日付.js"],
        "accept a calendar week too": ["parseDay in my lib/日付.js"],
        "add a clear method to Cart": ["Cart in shop/cart.py"],
        "change LIMIT to 20": ["LIMIT in shop/cart.py"],
        "add a function tidy to bill.py and call it in send": ["new code in shop/bill.py", send],
        "make round_price accept None and add a test": [rounding, "new code in tests/test_cart.py"],
        "fix round_price and update its callers": [rounding, "Cart.total in shop/cart.py"],
        "add a greeting to README.md": ["line 1 in README.md"],
        "make the function total return a float": ["total in shop/bill.py"],
        f"fix total in {finder.index.repo.root}/shop/bill.py": ["total in shop/bill.py"],
        'reword "whole cents"': [rounding],
        "make send accept None, but don't change round_price": [send],
    }
    assert {text: plan(finder, text) for text in expected} == expected
    assert plan(finder, "fix total", Place("shop/bill.py")) == ["total in shop/bill.py"]
    assert not server.headers


def test_a_name_must_exist_where_the_request_says(finder):
    expected = {
        "fix round_prise": r"not defined.*round_price \(shop/cart.py:13\)",
        "fix round_prise in cart.py": "not defined.*round_price",
        "make round_prise stay under LIMIT": "`round_prise` is not defined",
        "make sendd handle None": "`sendd` is not defined",
        "speed up the whole import of orders": "cannot tell which code",
        "fix Cart.send": r"not defined.*send \(shop/bill.py:5\)",
        "fix round_price in bill.py": "not defined in shop/bill.py.*shop/cart.py:13",
        "fix send in bil.py": "no file bil.py.*shop/bill.py",
        "add a check in bil.py": "no file bil.py",
        "fix total": r"could be total \(shop/bill.py:1\), Cart.total",
        "fix shop/bill.py:99": "no line 99",
        "create ../out.py with a function f": "cannot be created",
        "create .git/hooks/x.py": "cannot be created",
    }
    for text, message in expected.items():
        with pytest.raises(BotError) as caught:
            plan(finder, text)
        assert re.search(message, f"{caught.value} {caught.value.hint}"), text


def test_the_model_picks_from_a_short_list_and_cannot_invent(finder, server):
    server.say('{"name": "send"}')
    assert plan(finder, "return address lines") == ["send in shop/bill.py"]
    assert set(server.requests[0]["format"]["properties"]["name"]["enum"]) == {"send", "total"}
    server.say('{"name": "post"}')
    with pytest.raises(BotError, match="named no target that exists") as caught:
        plan(finder, "return address lines")
    assert "send (shop/bill.py:5)" in caught.value.hint


def test_a_larger_model_may_plan_several_steps(finder, server):
    server.models = [{"name": "coder:14b"}]
    server.say('{"name": ["total", "send"]}')
    assert plan(finder, "return address lines") == ["total in shop/bill.py", "send in shop/bill.py"]


def test_the_index_parses_a_blob_once_and_survives_damage(finder, empty, monkeypatch):
    repo, expected = finder.index.repo, finder.index.definitions
    empty.commit({"shop/new.py": "def fresh():\n    pass\n"})
    parsed, original = [], index_module._definitions_in
    monkeypatch.setattr(index_module, "_definitions_in", lambda source: parsed.append(source.path) or original(source))
    assert Index(repo, repo.tree("HEAD")).named("fresh") and parsed == ["shop/new.py"]
    (repo.state / "symbols.sqlite").write_bytes(b"damaged" * 100)
    assert Index(repo, finder.index.tree).definitions == expected


def test_code_answers_what_it_can_count_or_look_up(finder, server):
    expected = {
        "HOW MANY LINES ARE IN CART.PY": "shop/cart.py has 15 lines (shop/cart.py:15).",
        "日付.js の行数を教えて": "my lib/日付.js has 5 lines (my lib/日付.js:5).",
        "how many lines are in README.md?": "README.md has 1 line (README.md:1).",
        "how long is round_price?": "round_price (shop/cart.py:13) has 3 lines.",
        "where is `send` defined": "shop/bill.py:5: def send(address)",
        "what's the value of LIMIT": "shop/cart.py:1: LIMIT = 10",
        "how many methods does Cart have": "2 methods:\nCart.total (shop/cart.py:5)\nCart.name (shop/cart.py:9)",
        "who calls round_price": "Uses of round_price (shop/cart.py:13):\n"
        "shop/cart.py:7 in Cart.total: return round_price(0)\n"
        "tests/test_cart.py:2 in test_cart: assert round_price(1)",
    }
    assert {text: answer(finder, text) for text in expected} == expected
    assert not server.headers


def test_an_answer_with_invented_code_is_asked_again_and_then_withheld(finder, server):
    server.say("It calls `fix_cents` in money.py.", "It rounds (shop/cart.py:15).")
    assert answer(finder, "what does round_price do").startswith("It rounds (shop/cart.py:15).\nSource: round_price")
    assert "money.py, fix_cents" in server.prompts[1]
    server.say("See shop/cart.py:2.")
    text = answer(finder, "what does round_price do")
    assert "See" not in text and "return round(price, 2)" in text


@pytest.mark.parametrize(
    ("said", "false"),
    [
        ("It rounds on line 99.", "line 99"),
        ("See lines 15-90.", "lines 15-90"),
        ("It is set in conf/shop.yaml.", "conf/shop.yaml"),
        ("It calls `money.truncate(price)`.", "money, truncate"),
        ("It calls truncate(price) from PriceHelper.", "truncate, PriceHelper"),
        ("On line 15 it gives `round(price, 2)` for the price(s), e.g. `'about'`, or raises TypeError.", None),
    ],
)
def test_each_kind_of_citation_is_checked(finder, server, said, false):
    server.say(said)
    text = answer(finder, "what does round_price do")
    assert text.startswith(f"The model's answer named {false}, which" if false else said)


def test_a_question_about_the_whole_project_reads_its_readme(finder, server):
    server.say("It is a shop.")
    assert answer(finder, "What does this project do?") == f"It is a shop.\nSource: README.md:1\n{OPINION}"
    assert "# Shop" in server.prompts[0]


def test_a_repository_cannot_send_questions_to_a_cloud_model(server):
    server.models.append({"name": "big:cloud"})
    settings = Settings(url=server.url, plan_model="big:cloud", from_repository=frozenset({"plan_model"}))
    with pytest.raises(BotError, match="runs in the cloud"):
        _ = adviser_for(settings, Model(settings), Progress()).model.info


@pytest.mark.parametrize(
    ("replies", "asked"),
    [
        (['{"hue": "teal"}'], 1),
        (['{"hue": "red"}', '{"hue": "teal"}'], 2),
        (["Sure!\n```json\n{'hue': 'teal', why: 1,}\n```"], 2),
        (["I would say teal."], 2),
        ([Raw(['{"error": "no such format"}'], 400), '<think>ochre</think>{"hue": "teal"}'], 2),
    ],
)
def test_a_structured_reply_is_validated_retried_and_then_read_leniently(server, replies, asked):
    server.say(*replies)
    schema = object_schema(hue={"enum": ["ochre", "teal"]})
    assert Adviser(Model(Settings(url=server.url))).structured("Which?", schema, 20) == {"hue": "teal"}
    assert len(server.requests) == asked and server.requests[0]["format"] == schema
    assert ("'red' is not one of" in server.prompts[-1]) == ("red" in str(replies[0]))


SCHEMAS = {tool.name: tool.parameters for tool in TOOLS if tool.category == "read"}
WRITTEN = '{"name": "read_lines", "arguments": {"path": "a.py", "start": 3}}'


def reply(text="", *calls):
    return Reply(text, "stop", Usage(), calls)


@pytest.mark.parametrize(
    "given_",
    [
        reply(WRITTEN),
        reply(f"Let me look.\n```json\n{WRITTEN}\n```"),
        reply(f"<tool_call>\n{WRITTEN}\n</tool_call>"),
        reply('{"function": {"name": "read_lines", "parameters": {"path": "a.py", "start": "3"}}}'),
        reply("", {"function": json.loads(WRITTEN)}),
        reply(
            "",
            {"index": 0, "function": {"name": "read_lines", "arguments": ""}},
            {"index": 0, "function": {"arguments": '{"path": "a.'}},
            {"index": 1, "function": {"name": "read_symbol", "arguments": "{}"}},
            {"index": 0, "function": {"arguments": 'py", "start": 3}'}},
        ),
    ],
)
def test_a_call_is_read_wherever_it_stands(given_):
    assert read_call(given_, SCHEMAS) == ToolCall("read_lines", {"path": "a.py", "start": 3})


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"name": "write_file", "arguments": {}}', "no tool `write_file`"),
        ('{"name": "read_symbol", "arguments": {"name": "a", "depth": 2}}', "no parameter `depth`"),
        ('{"name": "read_symbol", "arguments": {"name": {"type": "string"}}}', "repeat the tool's schema"),
        (json.dumps({"name": "read_symbol", "arguments": SCHEMAS["read_symbol"]}), "repeat the tool's schema"),
        ('{"name": "read_lines", "arguments": {"path": "a.py"}}', "'start' is a required"),
        (f"{WRITTEN}\n<tool_response>x = 1</tool_response>", "makes up"),
        (f"{WRITTEN}\nResult: x = 1", "makes up"),
        ("It has 12 lines.", "no tool call"),
    ],
)
def test_a_bad_call_is_refused(text, reason):
    with pytest.raises(Rejected, match=reason):
        read_call(reply(text), SCHEMAS)


@given(st.lists(st.sampled_from([*re.findall(r'"\w+"|\S', WRITTEN), '"function"', "[", "]", "null", "\n"])))
def test_any_text_is_a_valid_call_or_is_refused(pieces):
    try:
        assert read_call(reply("".join(pieces)), SCHEMAS).name in SCHEMAS
    except Rejected as error:
        assert str(error)


def test_the_tools_are_few_small_and_described():
    assert len(TOOLS) <= 6 and bound_counter()(json.dumps([tool.declaration() for tool in TOOLS])) < 3000
    for tool in TOOLS:
        assert "Call it" in tool.description and ", not " in tool.description
        assert all("such as" in form["description"] for form in tool.parameters["properties"].values())


def call(tool, **arguments):
    return json.dumps({"name": tool, "arguments": arguments})


def test_the_loop_offers_one_category_at_a_time_and_summarises(finder, server):
    reads = [call("read_lines", path="cart.py", start=start) for start in range(1, 6)]
    reads.insert(0, call("read_lines", path="nowhere.py", start=1))
    server.say(
        call("search_code", words="cents"),
        *(r for read in reads for r in ('{"next": "read"}', read)),
        '{"next": "finish"}',
    )
    results = Explorer(finder.adviser, finder.index, Progress()).explore("?")
    assert len(results) == 6 and results[0].hits[0].name == "round_price"
    offered = [tool["function"]["name"] for tool in server.requests[2]["tools"]]
    assert offered == ["read_symbol", "list_symbols", "read_lines"] and ", ".join(offered) in server.prompts[2]
    assert "refused: there is no file nowhere.py" in server.prompts[3]
    assert [prompt.count("class Cart") + prompt.count("return round(") for prompt in server.prompts[-2:]] == [8, 1]


def test_the_loop_finds_a_target_on_a_server_without_tools(finder, server):
    server.say(Raw(['{"error": "does not support tools"}'], 400), call("search_code", words="whole cents"))
    assert plan(finder, "端数を切り捨てるようにして") == ["round_price in shop/cart.py"]
    assert "tools" not in server.requests[1] and "anyOf" in server.requests[1]["format"]
