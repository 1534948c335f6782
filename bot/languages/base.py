"""What the bot needs to know about a programming language."""

import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from bot.core.change import FileEdit
from bot.core.task import Example
from bot.core.text import words
from bot.languages.checker import Checker, Formatter
from bot.languages.python.interpreter import Interpreter
from bot.languages.report import Report
from bot.languages.runner import Package, Runner
from bot.languages.source import Source, Symbol, error_rows, rows

PROBE_MARKER = "bot-probe-reached"
_IMPORT_WORDS = {"import", "from", "as", "const", "let", "var", "require", "use", "using", "static", "type", "self"}


@dataclass(frozen=True)
class Codebase:
    """What a language may ask about the project, in one tree."""

    files: Collection[str]
    read: Callable[[str], Source]
    interpreter: Callable[[], Interpreter | None]
    env: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Language:
    """Most languages need only the fields. The methods are overridden by those for which more can be done."""

    name: str  # also the tag of its Markdown fences
    suffixes: tuple[str, ...]
    grammar: str  # "module:function" in the official wheel
    # Captures: @function, @class or @variable with its @name, and any @body or @receiver type; @import, and
    # each @imported item of a group; @comment; @docstring; @string, whose lines are never re-indented; and
    # @call, a called name that must be declared in the file or be among `builtins`; @annotation, a type hint.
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
    redefinition_replaces: bool = False  # a second definition of a name silently replaces the first
    resolves_names: bool = False  # `undefined_names` finds every name that is missing
    is_traceable: bool = False  # a driver can note the lines that each test runs
    result_assignment: str = ""  # the start of a statement that steers a model towards one expression
    escapes: str = ""  # pattern, over tokens and the syntax tree, for what turns a checker off without fixing anything
    checkers: tuple[Checker, ...] = field(default=(), repr=False)
    formatters: tuple[Formatter, ...] = field(default=(), repr=False)
    runners: tuple[Runner, ...] = field(default=(), repr=False)

    def syntax_error(self, new: Source, old: Source) -> str | None:
        """Describes the first error. What the parser could not read in `old` either is not held against `new`."""
        errors = error_rows(new)
        return f"syntax error on line {errors[0] + 1}" if len(errors) > len(error_rows(old)) else None

    def undefined_names(self, old: Source, new: Source) -> list[str]:
        """Called names that stand nowhere else in the file. Compiled languages leave this to their compiler."""
        calls = new.nodes("call")
        fresh = set(map(new.text_of, calls)) - words(old.text) - words(self.builtins)
        called = {node.id for node in calls}
        return sorted(fresh and fresh - {new.text_of(node) for _, node in new.leaves() if node.id not in called})

    def essence(self, source: Source) -> object:
        """Equal for two texts that differ only in layout, comments, type hints and imports."""
        nodes = (*source.nodes("annotation"), *source.nodes("import"))
        skipped = {byte for node in nodes for byte in range(node.start_byte, node.end_byte)}
        tokens = [source.text_of(node) for _, node in source.leaves() if node.start_byte not in skipped]
        return [one for one, following in pairwise([*tokens, ""]) if one != "," or following not in ")]}"]

    def forgotten_imports(self, old: Source, new: Source) -> dict[str, str]:
        """For each name that `new` lacks, its statement from `obvious_imports`."""
        imported = "".join(map(new.text_of, new.nodes("import")))
        fresh = new.names() - old.names() - words(imported) - {symbol.name for symbol in new.symbols.values()}
        usable = ((form, names) for form, names in self.obvious_imports if form.format("*") not in imported)
        return dict(sorted((name, form) for form, names in usable for name in fresh & words(names)))

    def needed_imports(self, snippet: Source, used: set[str], home: Source) -> list[str]:
        """The snippet's import statements that bind a name which its code uses and `home` lacks."""
        statements = import_statements(snippet)
        if self.import_form:
            statements = [self.import_form.format(snippet.text_of(item)) + "\n" for item in snippet.nodes("imported")]
        wanted = used - words("\n".join(import_statements(home))) - _IMPORT_WORDS
        return [statement for statement in dict.fromkeys(statements) if words(statement) & wanted]

    def import_row(self, source: Source, leading: Sequence[range], statements: Sequence[str]) -> int:
        """Where new statements go among the imports at the top of a file."""
        return leading[-1].stop

    def import_of(self, name: str, home: Source, user: Source, files: Collection[str]) -> str | None:
        """The statement by which `user` gets a name from `home`, a file in this language."""
        return None

    def home_of(self, name: str, user: Source, codebase: Codebase) -> Source | None:
        """The project's file from which `user` imports a name."""
        return None

    def unresolved_imports(self, old: Source, new: Source, codebase: Codebase) -> list[str]:
        """What only `new` imports, and is neither in the project nor installed."""
        return []

    def missing_dependency(self, report: Report, codebase: Codebase) -> str | None:
        """The package for want of which no test could load."""
        return None

    def marker_removals(self, tests: Sequence[str], codebase: Codebase) -> list[FileEdit]:
        """Edits that stop some tests from being expected to fail."""
        return []

    def examples(self, source: Source, symbol: Symbol | None, text: str) -> tuple[Example, ...]:
        """The examples in a task's text and in a symbol's documentation, which are run as tests."""
        return ()

    def type_checker(self, package: Package) -> str | None:
        """The command for a file's types, where one is installed that is not among `checkers` or not configured."""
        return None

    def observed(self, source: Source, symbol: Symbol, wishes: Mapping[str, object]) -> str | None:
        """The file, changed so that a test run notes each call of a function. `wishes` go to the driver."""
        return None

    def traced(self, source: Source) -> str:
        """The file, as the driver that notes each test's lines needs it."""
        return source.text

    def driver_env(self, env: Mapping[str, str]) -> dict[str, str]:
        """The further variables that such a run needs."""
        return {}

    def variants(self, source: Source, symbol: Symbol) -> Iterator[str]:
        """A function with one place changed, the likeliest first."""
        return iter(())

    def with_variants(self, source: Source, symbol: Symbol) -> str | None:
        """The file, changed so that a test run tries the variants in place of the function."""
        return None


def import_statements(source: Source) -> list[str]:
    return [textwrap.dedent(source.span(rows(node).start, rows(node).stop)) for node in source.nodes("import")]
