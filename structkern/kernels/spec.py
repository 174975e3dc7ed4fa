"""A kernel as text, in constructor syntax: for the command line and for model files.

``to_spec`` is complete, unlike ``repr``. ``parse_spec`` walks Python's syntax tree and runs none of it.
"""

import ast
import difflib
import inspect
import math
import operator
import warnings
from collections.abc import Mapping
from typing import Any

from structkern.errors import InputError
from structkern.kernels.base import Kernel
from structkern.kernels.catalogue import KERNELS
from structkern.kernels.columns import OnColumns
from structkern.kernels.composition import Composite, Product, Sum, part_names

MAX_LENGTH = 1_000_000
MAX_DEPTH = 100

_OPERATORS: dict[type, Any] = {ast.Add: operator.add, ast.Mult: operator.mul, ast.Pow: operator.pow}


def to_spec(kernel: Kernel) -> str:
    """Text that ``parse_spec`` turns into an equal kernel. Parameters at their defaults are left out."""
    kind = type(kernel)
    if KERNELS.get(kind.__name__) is not kind:
        raise InputError(f"{kind.__name__} is not one of structkern's own kernels, so it cannot be written down.")
    if isinstance(kernel, OnColumns):
        return f"{_operand(kernel.kernel)}.on({_literal(kernel.columns, 'columns')})"
    if isinstance(kernel, Composite) and _operators_rebuild(kernel):
        term, sign = ("{1} * {0}", " + ") if isinstance(kernel, Sum) else ("{0} ** {1}", " * ")
        pairs = zip(map(_operand, kernel._children), kernel._numbers, strict=True)
        return sign.join(text if n == 1 else term.format(text, _literal(n, "a weight")) for text, n in pairs)
    arguments = []
    for name, parameter in inspect.signature(kind).parameters.items():
        text = _literal(getattr(kernel, name), f"{kind.__name__}'s {name}")
        if parameter.default is parameter.empty or text != _literal(parameter.default, name):
            arguments.append(f"{name}={text}")
    return f"{kind.__name__}({', '.join(arguments)})"


def _operators_rebuild(kernel: Composite) -> bool:
    children = kernel._children
    named_by_default = [name for name, _ in kernel.parts] == part_names(children)
    flat = not any(isinstance(child, type(kernel)) for child in children)
    return named_by_default and flat and kernel._numbers != [1] and len(children) <= MAX_DEPTH // 4


def _operand(kernel: Kernel) -> str:
    return f"({to_spec(kernel)})" if isinstance(kernel, Sum | Product) else to_spec(kernel)


def _literal(value: Any, what: str) -> str:
    if isinstance(value, Kernel):
        return to_spec(value)
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_literal(item, what)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple | range):
        items = ", ".join(_literal(item, what) for item in value)
        return f"({items})" if isinstance(value, tuple) and len(value) > 1 else f"[{items}]"
    if isinstance(value, str | int | float | None):
        return repr(value)
    raise InputError(f"{what} is {'a callable' if callable(value) else repr(value)}, which cannot be written down.")


def parse_spec(text: str) -> Kernel:
    """The kernel that text such as ``"Spectrum(k=(1, 5)) + 0.5 * Subsequence()"`` describes."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"A kernel's description is limited to {MAX_LENGTH:,} characters; got {len(text):,}.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = getattr(error, "msg", "it is too deeply nested or is not text")
        raise InputError(
            f'Cannot read the kernel {text[:200]!r}: {cause}. Write it like "Spectrum(k=(1, 5))".'
        ) from None
    kernel = _value(tree, 0)
    if not isinstance(kernel, Kernel):
        raise InputError(f"{text[:200]!r} is not a kernel. The kernels are {', '.join(KERNELS)}.")
    return kernel


def _value(node: ast.AST | None, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise InputError(f"A kernel's description is limited to {MAX_DEPTH} levels of nesting.")
    depth += 1
    match node:
        case ast.Constant(value=str() | float() | None as value):
            return value
        case ast.Constant(value=int() as value) if value < 2**63:
            return value
        case ast.Name(id="inf") | ast.Attribute(value=ast.Name(id="np" | "math"), attr="inf"):
            return math.inf
        case ast.Name(id=name):
            return _construct(name, [], {})
        case ast.UnaryOp(op=ast.USub(), operand=operand) if isinstance(number := _value(operand, depth), int | float):
            return -number
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return (tuple if isinstance(node, ast.Tuple) else list)(_value(item, depth) for item in items)
        case ast.Dict(keys=keys, values=items) if all(isinstance(key, ast.Constant) for key in keys):
            return {_value(key, depth): _value(item, depth) for key, item in zip(keys, items, strict=True)}
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            sides = _value(left, depth), _value(right, depth)
            if any(isinstance(side, Kernel) for side in sides):
                try:
                    return _OPERATORS[type(sign)](*sides)
                except InputError:
                    raise
                except TypeError:
                    pass
        case ast.Call(func=ast.Attribute(value=owner, attr="on"), args=[columns], keywords=[]):
            return _construct("OnColumns", [_value(owner, depth)], {"columns": _value(columns, depth)})
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=keywords):
            named = {str(keyword.arg): _value(keyword.value, depth) for keyword in keywords}
            if len(named) == len(keywords):
                return _construct(name, [_value(argument, depth) for argument in arguments], named)
    raise InputError(
        f"Cannot read the kernel at character {getattr(node, 'col_offset', 0) + 1}. It may hold kernels, each "
        "parameter once, numbers, quoted strings, lists, a + b, a * b, 0.3 * a, a ** 2 and .on(column)."
    )


def _construct(name: str, arguments: list[Any], named: dict[str, Any]) -> Kernel:
    if name not in KERNELS:
        close = difflib.get_close_matches(name.capitalize(), KERNELS, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"If it is a string, put it in quotes: '{name}'."
        raise InputError(f"Unknown kernel {name!r}. {hint} The kernels are {', '.join(KERNELS)}.")
    signature = inspect.signature(KERNELS[name])
    try:
        signature.bind(*arguments, **named)
    except TypeError as error:
        raise InputError(
            f"{name}: {error}. Its parameters are {', '.join(signature.parameters) or 'none'}; "
            "all but the first go by name."
        ) from None
    kernel = KERNELS[name](*arguments, **named)
    kernel._check_parameters()
    return kernel
