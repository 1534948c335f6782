"""The language table: one row of data and one query for each language."""

from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True)
class Language:
    name: str  # also the tag of its Markdown fences
    suffixes: tuple[str, ...]
    grammar: str  # "module:function" in the official wheel
    # Captures: @function, @class or @variable with its @name and, where it has one, its @body;
    # @import; @comment; @docstring; and @string, whose lines are never re-indented.
    query: str
    line_comment: str
    # A statement that throws when ARMED is 1, does nothing when it is 0, and compiles either way.
    # Its message is PROBE_MARKER, joined at run time so that a quoted source line does not show it.
    probe: str = ""
    expression_probe: str = ""  # what replaces a body that is one expression, from PROBE and BODY
    braces: bool = True
    wrappers: tuple[str, ...] = ()  # parent nodes that belong to a definition, such as `export`
    attributes: tuple[str, ...] = ()  # sibling nodes before a definition that belong to it
    heading: tuple[str, ...] = ()  # top-level nodes that imports must follow
    member_shell: tuple[str, str] = ("", "")  # lines around a lone method that make it parse
    exits: str = ""  # pattern for calls that end the process
    test_machinery: str = ""  # pattern for what only tests have reason to touch


PROBE_MARKER = "bot-probe-reached"

PYTHON = Language(
    name="python",
    suffixes=(".py", ".pyi", ".pyw"),
    grammar="tree_sitter_python:language",
    query="""
        (function_definition name: (_) @name body: (_) @body) @function
        (class_definition name: (_) @name body: (_) @body) @class
        (module (expression_statement (assignment left: (identifier) @name)) @variable)
        (class_definition body: (block (expression_statement (assignment left: (identifier) @name)) @variable))
        (module [(import_statement) (import_from_statement) (future_import_statement)] @import)
        (module . (comment)* . (expression_statement . (string) @docstring .))
        (function_definition body: (block . (expression_statement . (string) @docstring .)))
        (class_definition body: (block . (expression_statement . (string) @docstring .)))
        (comment) @comment
        (string) @string
    """,
    line_comment="#",
    probe='if ARMED: raise BaseException("bot-probe" + "-reached")  # noqa',
    braces=False,
    wrappers=("decorated_definition",),
    exits=r"\b(?:sys\.exit|os\._exit|os\.abort|os\.kill\w*|SystemExit)\b|(?<![\w.])(?:_?exit|quit)\(",
    test_machinery=r"\b(?:_?pytest|PYTEST_\w+|unittest|SkipTest|_getframe|inspect\.(?:stack|currentframe))\b",
)

JAVASCRIPT = Language(
    name="javascript",
    suffixes=(".js", ".jsx", ".mjs", ".cjs"),
    grammar="tree_sitter_javascript:language",
    query="""
        (function_declaration name: (_) @name body: (_) @body) @function
        (generator_function_declaration name: (_) @name body: (_) @body) @function
        (method_definition name: (_) @name body: (_) @body) @function
        (_ (variable_declarator name: (identifier) @name
            value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)])) @function
        (class_declaration name: (_) @name body: (_) @body) @class
        (program (_ (variable_declarator name: (identifier) @name)) @variable)
        (export_statement (_ (variable_declarator name: (identifier) @name)) @variable)
        (import_statement) @import
        (comment) @comment
        (template_string) @string
    """,
    line_comment="//",
    probe='if (Number(ARMED)) throw new Error("bot-probe" + "-reached");',
    expression_probe="{ PROBE return BODY; }",
    wrappers=("export_statement",),
    heading=("hash_bang_line",),
    member_shell=("class Shell {\n", "}\n"),
    exits=r"\bprocess\.(?:exit|abort|kill|reallyExit)\b",
    test_machinery=r"node:test|\b(?:vitest|jest|VITEST|JEST_WORKER_ID|NODE_TEST_CONTEXT)\b",
)

LANGUAGES = (PYTHON, JAVASCRIPT)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())
