"""What is left of a module without its layout, documentation, imports and the annotations that nothing runs on."""

import ast

from bot.languages.python.syntax import python_tree


def essence(text: str) -> str:
    if not (tree := python_tree(text)):
        return text
    tree.body = [node for node in tree.body if not isinstance(node, ast.Import | ast.ImportFrom)]
    # A class's annotations make the fields of a dataclass or a model.
    fields = {id(node) for owner in ast.walk(tree) if isinstance(owner, ast.ClassDef) for node in owner.body}
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.returns = None
        for name in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, name, None), list):
                setattr(node, name, [part if id(part) in fields else _plain(part) for part in block if _acts(part)])
    return ast.dump(tree)


def _acts(node: ast.stmt) -> bool:
    return not (isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)))


def _plain(node: ast.stmt) -> ast.stmt:
    return ast.Assign([node.target], node.value) if isinstance(node, ast.AnnAssign) and node.value else node
