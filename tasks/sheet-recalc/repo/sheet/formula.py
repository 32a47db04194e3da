import ast
import operator

OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Lt: operator.lt,
    ast.Gt: operator.gt,
}


class FormulaError(Exception):
    pass


class CycleError(Exception):
    pass


def parse(content):
    """A number stays as it is, and a formula becomes a tree."""
    if not isinstance(content, str):
        return content
    try:
        return ast.parse(content.removeprefix("=").strip(), mode="eval").body
    except SyntaxError:
        raise FormulaError(f"cannot read {content!r}") from None


def evaluate(node, read, functions):
    """`read(name)` gives the value of another cell."""

    def value(child):
        return evaluate(child, read, functions)

    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        return read(node.id)
    if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
        try:
            return OPERATORS[type(node.op)](value(node.left), value(node.right))
        except ZeroDivisionError:
            raise FormulaError("division by zero") from None
    if isinstance(node, ast.Compare) and type(node.ops[0]) in OPERATORS:
        return OPERATORS[type(node.ops[0])](value(node.left), value(node.comparators[0]))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        name, arguments = node.func.id, node.args
        if name == "IF":
            return value(arguments[1] if value(arguments[0]) else arguments[2])
        if name == "IFERROR":
            try:
                return value(arguments[0])
            except FormulaError:
                return value(arguments[1])
        if name in functions:
            return functions[name](*[value(argument) for argument in arguments])
    raise FormulaError(f"cannot work out {ast.unparse(node)}")
