"""JavaScript and TypeScript as a `Language`."""

import json
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from bot.languages.base import Language
from bot.languages.javascript.checkers import CHECKERS, FORMATTERS
from bot.languages.javascript.runners import DRIVERS, Jest, NodeTest, Script, Vitest
from bot.languages.javascript.tracing import traced
from bot.languages.source import Source, Symbol


class JavaScript(Language):
    def import_of(self, name: str, home: Source, user: Source, files: Collection[str]) -> str | None:
        """Imports are written only between ES modules."""
        is_exported = re.match(r"export (?!default)", home.lines[home.symbols[name].line])
        is_module = isinstance(user.language, JavaScript) and re.search(r"(?m)^(?:import|export) ", user.text)
        if not is_exported or not is_module:
            return None
        relative = os.path.relpath(home.path, os.path.dirname(user.path) or ".")
        relative = re.sub(r"\.tsx?$", ".js" if re.search(r"\.js['\"]", user.text) else "", relative)
        quote = '"' if user.text.count('"') > user.text.count("'") else "'"
        return f"import {{ {name} }} from {quote}{'' if relative.startswith('../') else './'}{relative}{quote};\n"

    def observed(self, source: Source, symbol: Symbol, wishes: Mapping[str, object]) -> str | None:
        """The function hands its body, as an inner function, to the driver."""
        function = symbol.body.parent if symbol.body else None
        listed = function and (function.child_by_field_name("parameters") or function.child_by_field_name("parameter"))
        if not function or not listed or not symbol.body:
            return None
        modifiers, used = {child.type for child in function.children}, source.names(symbol.line, symbol.end)
        # These mean something else in an inner function, or take no rest parameter.
        if modifiers & {"*", "set"} or "super" in used or symbol.name == "constructor":
            return None
        parameters = [
            node.child_by_field_name("pattern") or node for node in listed.named_children if not node.is_extra
        ]
        written = [source.text_of(node) for node in (parameters if listed.child_count else [listed])]
        is_method = function.type == "method_definition" or "this" in used
        described = json.dumps({**wishes, "parameters": written, "isMethod": is_method})
        body = source.text_of(symbol.body)
        inner = f"({source.text_of(listed)})" if not listed.child_count else source.text_of(listed)
        inner = f"{'async ' * ('async' in modifiers)}function {inner} " + (
            body if symbol.body.type == "statement_block" else f"{{ return {body}; }}"
        )
        outer, arguments = ("()", "[]") if "get" in modifiers else ("(...botArguments)", "botArguments")
        between = source.data[listed.end_byte : symbol.body.start_byte].decode()
        handover = f"{{ return globalThis.process.botWatch({described}, {inner}, this, {arguments}, console); }}"
        text = source.replaced(listed.start_byte, symbol.body.end_byte, outer + between + handover)
        return _unchecked(text)

    def traced(self, source: Source) -> str:
        return _unchecked(traced(source)) if self.name == "typescript" else traced(source)

    def driver_env(self, env: Mapping[str, str]) -> dict[str, str]:
        driver = json.dumps(
            str(DRIVERS / ("bot_trace.cjs" if "BOT_TRACE" in env else "bot_calls.cjs")), ensure_ascii=False
        )
        return {"NODE_OPTIONS": f"--require {driver} {env.get('NODE_OPTIONS', '')}"}


def _unchecked(text: str) -> str:
    return re.sub(r"\A(?:#!.*\n)?", r"\g<0>// @ts-nocheck\n", text, count=1)


_FUNCTION_VALUE = "[(arrow_function body: (_) @body) (function_expression body: (_) @body)]"
JAVASCRIPT = JavaScript(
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
    is_traceable=True,
    escapes=r"(?<!\. )\bany\b|\bnever\b|\bvoid (?![,;){=|>])|\((?:as_expression|non_null_expression|type_assertion)\b",
    checkers=CHECKERS,
    formatters=FORMATTERS,
    runners=(Vitest(), Jest(), NodeTest(), Script()),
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
        [(type_annotation) (type_parameters) (type_predicate_annotation)] @annotation
    """,
)
TSX = replace(TYPESCRIPT, suffixes=(".tsx",), grammar="tree_sitter_typescript:language_tsx")
