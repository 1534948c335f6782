"""The languages that have no test runner of their own."""

from dataclasses import replace

from bot.languages.base import Language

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
