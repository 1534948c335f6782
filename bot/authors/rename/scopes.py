"""Lexical scopes in the languages with braces. A language is one row of node types."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from bot.authors.rename.resolver import above, role, text, tokens
from bot.languages.source import Source


@dataclass(frozen=True)
class Scopes:
    """Each field lists roles or node types, separated by spaces."""

    patterns: str  # roles through which a name is still being declared
    parameters: str  # roles that declare a name for the nearest of `holders`
    holders: str
    declarations: str  # roles that declare a name for the nearest of `blocks`
    blocks: str
    hoisted: str = ""  # the declarations that hold before their own end too

    def declarer(self, node: Node) -> Node | None:
        """The parameter or statement in which a token is declared, if it is."""
        while node.parent and role(node) in self.patterns.split():
            node = node.parent
        return node if role(node) in f"{self.parameters} {self.declarations}".split() else None

    def binding(self, source: Source, node: Node) -> tuple[Node, Node] | None:
        """The token that declares a name in this file, with its scope."""
        found = []
        for token in tokens(source, text(node)):
            declarer = self.declarer(token)
            if not declarer or not declarer.parent:
                continue
            if role(declarer) in self.parameters.split():
                scope = above(declarer, *self.holders.split())
                # What a loop goes over is evaluated before its variable exists.
                hidden = scope and (scope.child_by_field_name("value") or scope.child_by_field_name("right"))
                is_visible = not (hidden and scope and "for" in scope.type and _holds(hidden, node))
            else:
                is_var = declarer.parent.parent and declarer.parent.parent.type == "variable_declaration"
                scope = above(declarer.parent, *(f"{self.holders} program" if is_var else self.blocks).split())
                is_visible = role(declarer) in self.hoisted.split() or declarer.parent.end_byte <= node.start_byte
            if scope and (token == node or (is_visible and _holds(scope, node))):
                found.append((token, scope))
        return max(found, key=lambda entry: (entry[0] == node, entry[1].start_byte, entry[0].start_byte), default=None)

    def is_local(self, source: Source, node: Node) -> bool:
        found = self.binding(source, node)
        return bool(found and found[1].parent)

    def type_of(self, source: Source, receiver: Node | None) -> str | None:
        """The class of a value, where the code states it."""
        if receiver and receiver.type == "identifier" and (found := self.binding(source, receiver)):
            for holder in filter(None, (found[0].parent, found[0].parent and found[0].parent.parent)):
                stated = text(holder.child_by_field_name("type"))
                if typed := re.fullmatch(
                    r"[:\s&*]*(?:mut |dyn |impl )?(?:\w+(?:\.|::))*([A-Z]\w+)(?:[<\[].*)?", stated
                ):
                    return None if typed[1] in _WRAPPERS else typed[1]
                if value := holder.child_by_field_name("value") or holder.child_by_field_name("right"):
                    return _constructed(value) if holder.type in _INITIALISERS else None
            return None
        return _constructed(receiver) if receiver else None


_WRAPPERS = ("Arc", "Box", "Rc", "Ref", "RefMut", "Pin", "MutexGuard", "Self", "Readonly", "Partial", "Pick")
_INITIALISERS = ("variable_declarator", "short_var_declaration", "var_spec", "let_declaration")


def _holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte < outer.end_byte


def _constructed(value: Node) -> str | None:
    while value.named_child_count == 1 and value.type in (
        "expression_list",
        "unary_expression",
        "parenthesized_expression",
    ):
        value = value.named_children[0]
    if value.type in ("new_expression", "object_creation_expression", "composite_literal", "struct_expression"):
        found = re.match(r"(?:new\s+)?(?:\w+(?:\.|::))*(\w+)", text(value))
    else:
        found = re.fullmatch(r"(?:\w+::)*([A-Z]\w*)::(?:new|default)", text(value.child_by_field_name("function")))
    return found[1] if found and found[1] not in _WRAPPERS else None


_JS_DECLARATIONS = """variable_declarator.name function_declaration.name generator_function_declaration.name
    class_declaration.name abstract_class_declaration.name interface_declaration.name type_alias_declaration.name
    enum_declaration.name function_signature.name import_specifier.alias import_clause namespace_import"""
JAVASCRIPT = Scopes(
    patterns="""object_pattern array_pattern rest_pattern pair_pattern.value assignment_pattern.left
        object_assignment_pattern.left required_parameter.pattern optional_parameter.pattern""",
    parameters="""formal_parameters arrow_function.parameter catch_clause.parameter for_in_statement.left
        function_expression.name""",
    holders="""function_declaration generator_function_declaration function_expression generator_function arrow_function
        method_definition function_signature method_signature function_type catch_clause for_in_statement""",
    declarations=_JS_DECLARATIONS,
    blocks="program statement_block for_statement switch_body",
    hoisted=_JS_DECLARATIONS,
)
GO = Scopes(
    patterns="expression_list",
    parameters="""parameter_declaration.name variadic_parameter_declaration.name range_clause.left
        type_switch_statement.alias""",
    holders="""function_declaration method_declaration func_literal function_type method_elem for_statement
        type_switch_statement""",
    declarations="short_var_declaration.left var_spec.name const_spec.name type_spec.name receive_statement.left",
    blocks="""source_file block if_statement for_statement expression_switch_statement expression_case type_case
        communication_case default_case""",
)
RUST = Scopes(
    patterns="""tuple_pattern tuple_struct_pattern struct_pattern field_pattern.name field_pattern.pattern ref_pattern
        mut_pattern reference_pattern slice_pattern captured_pattern or_pattern match_pattern""",
    parameters="parameter.pattern closure_parameters for_expression.pattern match_arm.pattern",
    holders="function_item function_signature_item closure_expression for_expression match_arm",
    declarations="let_declaration.pattern let_condition.pattern",
    blocks="block if_expression while_expression",
)
JAVA = Scopes(
    patterns="",
    parameters="""formal_parameter.name catch_formal_parameter.name enhanced_for_statement.name resource.name
        lambda_expression.parameters inferred_parameters""",
    holders="""method_declaration constructor_declaration record_declaration catch_clause enhanced_for_statement
        try_with_resources_statement lambda_expression""",
    declarations="variable_declarator.name instanceof_expression.name",
    blocks="block constructor_body for_statement switch_block class_body",
)
