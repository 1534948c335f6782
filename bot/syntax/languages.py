"""The language table: one row of data and one query for each language."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath


@dataclass(frozen=True)
class Language:
    name: str  # also the tag of its Markdown fences
    suffixes: tuple[str, ...]
    grammar: str  # "module:function" in the official wheel
    # Captures: @function, @class or @variable with its @name, and any @body or @receiver type; @import, and
    # each @imported item of a group; @comment; @docstring; @string, whose lines are never re-indented; and
    # @call, a called name that must be declared in the file or be among `builtins`.
    query: str
    line_comment: str
    # A statement that throws when ARMED is 1, does nothing when it is 0, and compiles either way.
    # Its message is PROBE_MARKER, joined at run time so that a quoted source line does not show it.
    probe: str = ""
    expression_probe: str = ""  # what replaces a body that is one expression, from PROBE and BODY
    braces: bool = True  # False where indentation alone ends a body
    wrappers: tuple[str, ...] = ()  # parent nodes that belong to a definition, such as `export`
    attributes: tuple[str, ...] = ()  # sibling nodes before a definition that belong to it
    heading: tuple[str, ...] = ()  # top-level nodes that imports must follow
    member_shell: tuple[str, str] = ("", "")  # lines around a lone method that make it parse
    free_functions: bool = True  # False where every function is a member
    probe_after: tuple[str, ...] = ()  # statements that must stay first in a body
    import_form: str = ""  # the statement for one @imported item
    unused_imports_fail: bool = False  # so those that an edit leaves unused must go
    # Imports that are added where a reply forgets them: a statement, and the names that can stand for its {}.
    obvious_imports: tuple[tuple[str, str], ...] = ()
    builtins: str = ""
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
    obvious_imports=(
        ("from collections import {}", "Counter OrderedDict defaultdict deque namedtuple"),
        ("from dataclasses import {}", "dataclass"),
        ("from datetime import {}", "timedelta"),
        ("from decimal import {}", "Decimal"),
        ("from fractions import {}", "Fraction"),
        ("from functools import {}", "lru_cache reduce"),
        ("from itertools import {}", "accumulate combinations groupby permutations zip_longest"),
        ("from math import {}", "ceil factorial floor gcd sqrt"),
        ("from pathlib import {}", "Path"),
        ("from typing import {}", "Any Callable Dict Iterable Iterator List Optional Sequence Set Tuple Union"),
    ),
    exits=r"\b(?:sys\.exit|os\._exit|os\.abort|os\.kill\w*|SystemExit)\b|(?<![\w.])(?:_?exit|quit)\(",
    test_machinery=r"\b(?:_?pytest|PYTEST_\w+|unittest|SkipTest|_getframe|inspect\.(?:stack|currentframe))\b",
)

_FUNCTION_VALUE = "[(arrow_function body: (_) @body) (function_expression body: (_) @body)]"
JAVASCRIPT = Language(
    name="javascript",
    suffixes=(".js", ".jsx", ".mjs", ".cjs"),
    grammar="tree_sitter_javascript:language",
    query=f"""
        (function_declaration name: (_) @name body: (_) @body) @function
        (generator_function_declaration name: (_) @name body: (_) @body) @function
        (method_definition name: (_) @name body: (_) @body) @function
        (_ . (variable_declarator name: (identifier) @name value: {_FUNCTION_VALUE}) .) @function
        (expression_statement
            (assignment_expression left: (member_expression property: (_) @name) right: {_FUNCTION_VALUE})) @function
        (pair key: (property_identifier) @name value: {_FUNCTION_VALUE}) @function
        (class_body (_ . (property_identifier) @name value: {_FUNCTION_VALUE}) @function)
        (class_declaration name: (_) @name body: (_) @body) @class
        (program (_ (variable_declarator name: (identifier) @name)) @variable)
        (export_statement (_ (variable_declarator name: (identifier) @name)) @variable)
        (import_statement) @import
        (program (_ (variable_declarator value: (call_expression function: (_) @_callee))) @import
            (#eq? @_callee "require"))
        (call_expression function: (identifier) @call)
        (new_expression constructor: (identifier) @call)
        (comment) @comment
        (template_string) @string
    """,
    line_comment="//",
    probe='if (Number(ARMED)) throw new Error("bot-probe" + "-reached");',
    expression_probe="{ PROBE return BODY; }",
    wrappers=("export_statement",),
    attributes=("decorator",),
    heading=("hash_bang_line",),
    member_shell=("class Shell {\n", "}\n"),
    builtins="""
        require fetch alert confirm prompt atob btoa eval isFinite isNaN parseFloat parseInt structuredClone
        decodeURI decodeURIComponent encodeURI encodeURIComponent queueMicrotask requestAnimationFrame
        cancelAnimationFrame getComputedStyle matchMedia setTimeout setInterval setImmediate clearTimeout clearInterval
        clearImmediate describe it test expect beforeEach afterEach Array ArrayBuffer BigInt Boolean DataView Date
        Function Map Number Object Promise Proxy RegExp Set String Symbol WeakMap WeakRef WeakSet Error AggregateError
        RangeError ReferenceError SyntaxError TypeError URIError Int8Array Int16Array Int32Array Uint8Array Uint16Array
        Uint32Array Float32Array Float64Array AbortController Blob CustomEvent DOMParser Event EventTarget File
        FileReader FormData Headers Image IntersectionObserver MutationObserver ReadableStream Request ResizeObserver
        Response TextDecoder TextEncoder URL URLSearchParams WebSocket Worker XMLHttpRequest
    """,
    exits=r"\bprocess\.(?:exit|abort|kill|reallyExit)\b",
    test_machinery=r"node:test|\b(?:vitest|jest|VITEST|JEST_WORKER_ID|NODE_TEST_CONTEXT)\b",
)

TYPESCRIPT = replace(
    JAVASCRIPT,
    name="typescript",
    suffixes=(".ts", ".mts", ".cts"),
    grammar="tree_sitter_typescript:language_typescript",
    query=JAVASCRIPT.query
    + """
        (abstract_class_declaration name: (_) @name body: (_) @body) @class
        (interface_declaration name: (_) @name) @variable
        (type_alias_declaration name: (_) @name) @variable
        (enum_declaration name: (_) @name) @variable
        (public_field_definition name: (_) @name) @variable
    """,
)
TSX = replace(TYPESCRIPT, suffixes=(".tsx",), grammar="tree_sitter_typescript:language_tsx")

GO = Language(
    name="go",
    suffixes=(".go",),
    grammar="tree_sitter_go:language",
    query="""
        (function_declaration name: (_) @name body: (_) @body) @function
        (method_declaration
            receiver: (parameter_list (parameter_declaration type: (_) @receiver)) name: (_) @name body: (_) @body
        ) @function
        (source_file (type_declaration (_ name: (_) @name)) @variable)
        (source_file [(var_declaration (var_spec name: (_) @name)) (const_declaration (_ name: (_) @name))] @variable)
        (import_declaration) @import
        (import_spec) @imported
        (comment) @comment
        (raw_string_literal) @string
    """,
    line_comment="//",
    probe='if ARMED == 1 { panic("bot-probe" + "-reached") };',
    heading=("package_clause",),
    import_form="import {}",
    unused_imports_fail=True,
    obvious_imports=(('import "{}"', "bytes errors fmt io maps math regexp slices sort strconv strings time unicode"),),
    exits=r"\b(?:os|syscall)\.Exit\b|\bruntime\.Goexit\b",
    test_machinery=r"\btesting\.",
)

RUST = Language(
    name="rust",
    suffixes=(".rs",),
    grammar="tree_sitter_rust:language",
    query="""
        (function_item name: (_) @name body: (_) @body) @function
        (impl_item type: [(type_identifier) @name (generic_type type: (_) @name)] body: (_) @body) @class
        (trait_item name: (_) @name body: (_) @body) @class
        (mod_item name: (_) @name body: (_) @body) @class
        [(struct_item name: (_) @name) (enum_item name: (_) @name) (type_item name: (_) @name)
         (const_item name: (_) @name) (static_item name: (_) @name) (macro_definition name: (_) @name)] @variable
        (source_file (use_declaration) @import)
        [(line_comment) (block_comment)] @comment
        [(string_literal) (raw_string_literal)] @string
    """,
    line_comment="//",
    probe='if ARMED > 0 { panic!(concat!("bot-probe", "-reached")); }',
    attributes=("attribute_item",),
    heading=("inner_attribute_item",),
    member_shell=("impl Shell {\n", "}\n"),
    obvious_imports=(("use std::collections::{};", "BTreeMap BTreeSet BinaryHeap HashMap HashSet VecDeque"),),
    exits=r"\bprocess::(?:exit|abort)\b",
    test_machinery=r"cfg!?\((?:not\()?test\b|#\[ignore",
)

JAVA = Language(
    name="java",
    suffixes=(".java",),
    grammar="tree_sitter_java:language",
    query="""
        (method_declaration name: (_) @name body: (_) @body) @function
        (constructor_declaration name: (_) @name body: (_) @body) @function
        [(class_declaration name: (_) @name body: (_) @body) (interface_declaration name: (_) @name body: (_) @body)
         (enum_declaration name: (_) @name body: (_) @body) (record_declaration name: (_) @name body: (_) @body)] @class
        (field_declaration (variable_declarator name: (_) @name)) @variable
        (import_declaration) @import
        [(line_comment) (block_comment)] @comment
        (string_literal) @string
    """,
    line_comment="//",
    probe='if (ARMED > 0) throw new Error("bot-probe".concat("-reached"));',
    probe_after=("explicit_constructor_invocation",),
    heading=("package_declaration",),
    member_shell=("class Shell {\n", "}\n"),
    free_functions=False,
    obvious_imports=(
        (
            "import java.util.{};",
            "ArrayList Arrays Collections Comparator HashMap HashSet List Map Objects Optional Set",
        ),
        ("import java.util.stream.{};", "Collectors IntStream Stream"),
    ),
    exits=r"\bSystem\.exit\b|\)\.(?:halt|exit)\(",
    test_machinery=r"\borg\.(?:junit|testng|opentest4j)\b|\bgetStackTrace\b",
)

_C_NAME = "(function_declarator declarator: (_) @name)"
C = Language(
    name="c",
    suffixes=(".c",),
    grammar="tree_sitter_c:language",
    query=f"""
        (function_definition
            declarator: [{_C_NAME} (_ {_C_NAME}) (_ (_ {_C_NAME}))] body: (_) @body) @function
        (translation_unit (struct_specifier name: (_) @name body: (_)) @variable)
        (translation_unit (type_definition declarator: (type_identifier) @name) @variable)
        (translation_unit (declaration (init_declarator declarator: (identifier) @name)) @variable)
        (preproc_include) @import
        (comment) @comment
    """,
    line_comment="//",
    probe="if (ARMED) __builtin_trap();",
    exits=r"\b(?:_?exit|_Exit|quick_exit)\s*\(",
)
CPP = replace(
    C,
    name="cpp",
    suffixes=(".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"),
    grammar="tree_sitter_cpp:language",
    query=C.query
    + """
        [(class_specifier name: (_) @name body: (_) @body) (struct_specifier name: (_) @name body: (_) @body)] @class
        (raw_string_literal) @string
    """,
    wrappers=("template_declaration",),
    member_shell=("struct Shell {\n", "};\n"),
)

RUBY = Language(
    name="ruby",
    suffixes=(".rb", ".rake"),
    grammar="tree_sitter_ruby:language",
    query="""
        [(method name: (_) @name body: (_)? @body) (singleton_method name: (_) @name body: (_)? @body)] @function
        [(class name: (_) @name body: (_)? @body) (module name: (_) @name body: (_)? @body)] @class
        (assignment left: (constant) @name) @variable
        (program (call method: (_) @_callee) @import (#match? @_callee "^require"))
        (comment) @comment
        [(string) (heredoc_body)] @string
    """,
    line_comment="#",
    probe='raise Exception, "bot-probe" + "-reached" if ARMED > 0',
    expression_probe="begin; PROBE; BODY\nend",
    exits=r"(?<![\w.])(?:exit|abort)\b",
    test_machinery=r"\b(?:Minitest|RSpec)\b",
)

CSHARP = Language(
    name="csharp",
    suffixes=(".cs",),
    grammar="tree_sitter_c_sharp:language",
    query="""
        (method_declaration name: (_) @name body: (_) @body) @function
        (constructor_declaration name: (_) @name body: (_) @body) @function
        [(class_declaration name: (_) @name body: (_) @body) (struct_declaration name: (_) @name body: (_) @body)
         (interface_declaration name: (_) @name body: (_) @body) (record_declaration name: (_) @name body: (_) @body)
        ] @class
        [(property_declaration name: (_) @name) (enum_declaration name: (_) @name)
         (field_declaration (_ (variable_declarator name: (_) @name)))] @variable
        (using_directive) @import
        (comment) @comment
        [(verbatim_string_literal) (raw_string_literal)] @string
    """,
    line_comment="//",
    probe='if (int.Parse("ARMED") > 0) throw new System.Exception("bot-probe" + "-reached");',
    member_shell=("class Shell {\n", "}\n"),
    free_functions=False,
    exits=r"\bEnvironment\.(?:Exit|FailFast)\b",
    test_machinery=r"\b(?:Xunit|NUnit)\b",
)

PHP = Language(
    name="php",
    suffixes=(".php",),
    grammar="tree_sitter_php:language_php_only",
    query="""
        (function_definition name: (_) @name body: (_) @body) @function
        (method_declaration name: (_) @name body: (_) @body) @function
        [(class_declaration name: (_) @name body: (_) @body) (trait_declaration name: (_) @name body: (_) @body)
         (interface_declaration name: (_) @name body: (_) @body) (enum_declaration name: (_) @name body: (_) @body)
        ] @class
        [(const_declaration (const_element . (name) @name))
         (property_declaration (property_element (variable_name (name) @name)))] @variable
        (namespace_use_declaration) @import
        (comment) @comment
        [(string) (encapsed_string) (heredoc) (nowdoc)] @string
    """,
    line_comment="//",
    probe='if (ARMED) throw new \\Error("bot-probe" . "-reached");',
    heading=("php_tag", "declare_statement", "namespace_definition"),
    member_shell=("class Shell {\n", "}\n"),
    exits=r"(?<![\w$>:])(?:exit|die)\b",
    test_machinery=r"\bPHPUnit\b",
)

LANGUAGES = (PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, GO, RUST, JAVA, C, CPP, RUBY, CSHARP, PHP)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())
