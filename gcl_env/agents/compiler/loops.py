"""Numba has no generator expressions, and no `key=` that uses local variables. These become loops."""

import ast

_BEST = """
source = iter(source)
{loops}
{indent}item = {element}
{indent}best_value = present({key})
{indent}best = {first_kept}
{indent}break
else:
    {otherwise}
{loops}
{indent}item = {element}
{indent}value = present({key})
{indent}if value {sign} best_value:
{indent}    best, best_value = {kept}, value
return best
"""
_BODIES = {
    "sum": "total = {start}\n{loops}\n{indent}total = total + {element}\nreturn total",
    "any": "{loops}\n{indent}if truth({element}):\n{indent}    return True\nreturn False",
    "all": "{loops}\n{indent}if not truth({element}):\n{indent}    return False\nreturn True",
    "next": "{loops}\n{indent}return {element}\n{otherwise}",
    "max": _BEST.replace("{sign}", ">"),
    "min": _BEST.replace("{sign}", "<"),
    "sorted": "items = [{element} {clauses}]\nreturn in_order(items, [present({key}) for item in items], {reverse})",
}
OPTIONS = {
    "sum": ["start"], "any": [], "all": [], "next": ["default"],
    "max": ["key", "default"], "min": ["key", "default"], "sorted": ["key", "reverse"],
}  # fmt: skip
"""For each function that becomes a loop, what it takes besides its items."""


def as_loop(
    function: str, items: ast.GeneratorExp | ast.ListComp, options: dict[str, ast.expr], context: list[str]
) -> tuple[list[str], str, list[str]]:
    """The parameters and body of a function that does the call's work, and the arguments to call it with.

    The expressions have been translated, and `key` is in terms of `item`. `context` are the variables that they use.
    The user's variables have a suffix by now, so none is in the way of the loop's own.
    """
    first, key = items.generators[0], options.pop("key", None)
    arguments = [*context, ast.unparse(first.iter), *map(ast.unparse, options.values())]
    first.iter = ast.Name("source")
    heads = [
        head
        for each in items.generators
        for head in [f"for {ast.unparse(each.target)} in ({ast.unparse(each.iter)})"]
        + [f"if ({ast.unparse(test)})" for test in each.ifs]
    ]
    body = _BODIES[function].format(
        loops="\n".join(f"{'    ' * depth}{head}:" for depth, head in enumerate(heads)),
        clauses=" ".join(heads),
        indent="    " * len(heads),
        element=f"({ast.unparse(items.elt)})",
        key=ast.unparse(key) if key else "item",
        first_kept="item" if key else "best_value",
        kept="item" if key else "value",
        start="start" if "start" in options else "0",
        reverse="reverse" if "reverse" in options else "False",
        otherwise="return default" if "default" in options else f"raise ValueError('{function}() got no items')",
    )
    return [*context, "source", *options], body, arguments
