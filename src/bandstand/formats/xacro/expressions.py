"""Evaluates the Python expressions inside ``${}`` from their syntax tree, without ``eval``."""

import ast
import math
import operator
import re
import string
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from bandstand.formats import limits
from bandstand.support.errors import suggest

Lookup = Callable[[str], Any]

_BITS = 4096
"""Of the largest whole number."""
_PADDING = re.compile(r"%(\([^%]*\))?[-+ #.\d]*(\*|\d{4})")
"""A width in a % format that could be of any size."""
_BINARY: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, container: item in container,
    ast.NotIn: lambda item, container: item not in container,
}
_UNARY: dict[type, Callable[[Any], Any]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Invert: operator.invert,
}
_METHODS = {
    str: "capitalize count endswith find format index isalnum isalpha isdigit islower isnumeric isspace isupper join "
    "ljust lower lstrip partition removeprefix removesuffix replace rfind rjust rpartition rsplit rstrip split "
    "splitlines startswith strip title upper zfill casefold center isdecimal isidentifier istitle rindex swapcase",
    list: "append clear copy count extend index insert pop remove reverse sort",
    tuple: "count index",
    dict: "clear copy get items keys pop setdefault update values",
    set: "add difference discard intersection isdisjoint issubset issuperset union",
    float: "is_integer",
}


class ExpressionError(Exception):
    """An expression cannot be evaluated. Whoever knows its file and line reports it."""


class Namespace:
    """Names behind a dot, as in ``math.pi``."""

    def __init__(self, lookup: Lookup) -> None:
        self.lookup = lookup

    def __repr__(self) -> str:
        return "<namespace>"


def _too_large() -> ExpressionError:
    return ExpressionError(f"a value is larger than the limit of {limits.XACRO_VALUE:,} items")


def _range(*ends: int) -> list[int]:
    if len(range(*ends)[: limits.XACRO_VALUE + 1]) > limits.XACRO_VALUE:
        raise _too_large()
    return list(range(*ends))


def _round(number: float, digits: int | None = None) -> float:
    return round(number, None if digits is None else max(digits, -_BITS))


def _sum(items: Sequence[Any], start: Any = 0) -> Any:
    if isinstance(start, list):
        return [*start, *chain.from_iterable(items)]
    return sum(items, start + 0)


def _type(value: object) -> type:
    return type(value)


_UNBOUNDED_MATH = ("factorial", "comb", "perm", "prod", "lcm", "sumprod")
MATH = {name: value for name, value in vars(math).items() if name[0] != "_" and name not in _UNBOUNDED_MATH}
_PLAIN = (list, dict, map, len, str, float, int, bool, min, max, sorted, abs, all, any, complex, divmod, enumerate)
_RARE = (filter, frozenset, isinstance, ord, repr, reversed, slice, set, tuple, zip)
PYTHON: dict[str, Any] = {
    **{function.__name__: function for function in (*_PLAIN, *_RARE)},
    **{"range": _range, "round": _round, "sum": _sum, "type": _type, "True": True, "False": False},
}


@lru_cache(maxsize=4096)
def _parse(text: str) -> ast.expr:
    if len(text) > limits.XACRO_VALUE // 10:
        raise ExpressionError("it is too long")
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        raise ExpressionError(f"it is not a Python expression ({getattr(error, 'msg', 'too deeply nested')})") from None


class Interpreter:
    """Evaluates the expressions of one file, within one budget of steps."""

    def __init__(self) -> None:
        self._steps = 0

    def spend(self, steps: int = 1) -> None:
        """Count steps of work, and raise `ExpressionError` once the budget is spent."""
        self._steps += steps
        if self._steps > limits.XACRO_STEPS:
            self.foresee(0)

    def foresee(self, steps: int) -> None:
        """Refuse now what is sure to take more steps than are left."""
        if self._steps + steps > limits.XACRO_STEPS:
            raise ExpressionError(f"the expansion takes more than the limit of {limits.XACRO_STEPS:,} steps")

    def weigh(self, value: Any) -> Any:
        """Return `value`, once it is known to be small enough to print, compare or copy."""
        if isinstance(value, float):
            return value
        size, items, waiting = 0, 0, [value]
        while waiting:
            item = waiting.pop()
            items += 1
            if isinstance(item, str | bytes):
                size += len(item)
            elif isinstance(item, dict):
                waiting += (*item, *item.values())
            elif isinstance(item, list | tuple | set | frozenset):
                waiting += item
            elif isinstance(item, int) and item.bit_length() > _BITS:
                raise ExpressionError("a number is too large")
            if size + items + len(waiting) > limits.XACRO_VALUE:
                raise _too_large()
        self.spend(items + size // 64)
        return value

    def text(self, value: Any) -> str:
        """Return a value as it is written into the XML."""
        return value if isinstance(value, str) else str(self.weigh(value))

    def evaluate(self, text: str, lookup: Lookup) -> Any:
        """Return the value of an expression, or raise `ExpressionError`. `lookup` gives the value of each name."""
        try:
            return self._value(_parse(text), lookup)
        except KeyError as error:
            raise ExpressionError(f"there is no key {error}") from None
        except (ArithmeticError, TypeError, ValueError, LookupError, AttributeError, RuntimeError) as error:
            if isinstance(error, RecursionError):
                raise ExpressionError("it refers to itself, or is nested too deeply") from None
            raise ExpressionError(str(error)[:200]) from None

    def _value(self, node: ast.expr, lookup: Lookup) -> Any:
        self.spend()
        match node:
            case ast.Constant(value) if not isinstance(value, bytes):
                return value
            case ast.Name(name):
                return lookup(name)
            case ast.BinOp(left, operation, right) if type(operation) in _BINARY:
                return self._binary(operation, self._value(left, lookup), self._value(right, lookup))
            case ast.UnaryOp(sign, operand):
                return _UNARY[type(sign)](self._value(operand, lookup))
            case ast.BoolOp(connective, operands):
                for operand in operands:
                    if bool(result := self._value(operand, lookup)) == isinstance(connective, ast.Or):
                        break
                return result
            case ast.Compare(first, comparisons, others):
                values = [self._value(first, lookup)]
                for comparison, other in zip(comparisons, others, strict=True):
                    values.append(self._value(other, lookup))
                    if not self._binary(comparison, *values[-2:]):
                        return False
                return True
            case ast.IfExp(test, body, otherwise):
                return self._value(body if self._value(test, lookup) else otherwise, lookup)
            case ast.Attribute(owner, name):
                return self._attribute(self._value(owner, lookup), name)
            case ast.Subscript(owner, index):
                container, key = self._value(owner, lookup), self.weigh(self._value(index, lookup))
                if isinstance(container, Namespace):
                    return container.lookup(key)
                if isinstance(container, dict) and key not in container:
                    raise ExpressionError(f"there is no key {key!r}. {suggest(str(key), map(str, container))}")
                return self.weigh(container[key]) if isinstance(key, slice) else container[key]
            case ast.Slice(lower, upper, step):
                return slice(*(part and self.weigh(self._value(part, lookup)) for part in (lower, upper, step)))
            case ast.Call(function, arguments, keywords):
                named: dict[str, Any] = {}
                for keyword in keywords:
                    given = self._value(keyword.value, lookup)
                    named.update({keyword.arg: given} if keyword.arg else given)
                return self._call(self._value(function, lookup), self._items(arguments, lookup), named)
        return self._display(node, lookup)

    def _display(self, node: ast.expr, lookup: Lookup) -> Any:
        match node:
            case ast.List(items):
                return self._items(items, lookup)
            case ast.Tuple(items):
                return tuple(self._items(items, lookup))
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return self.weigh([self._value(item, scope) for scope in self._loops(loops, lookup)])
            case ast.Set(items):
                return set(self._items(items, lookup))
            case ast.Dict(keys, values) if None not in keys:
                return dict(zip(self._items([*filter(None, keys)], lookup), self._items(values, lookup), strict=True))
            case ast.JoinedStr(parts):
                return self.weigh("".join(self._items(parts, lookup)))
            case ast.FormattedValue(inner, conversion, style):
                field = f"{{!{chr(conversion)}:{{}}}}" if conversion > 0 else "{:{}}"
                return _Formatter().format(field, *self._items([inner, style or ast.Constant("")], lookup))
            case ast.Lambda(ast.arguments(args=parameters), body):
                names = [parameter.arg for parameter in parameters]
                return lambda *values: self._value(body, _binding(dict(zip(names, values, strict=True)), lookup))
        raise ExpressionError(f"Python's {type(node).__name__} is not allowed in xacro")

    def _items(self, nodes: list[ast.expr], lookup: Lookup) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            starred = isinstance(node, ast.Starred)
            value = self.weigh(self._value(node.value if isinstance(node, ast.Starred) else node, lookup))
            items += value if starred else [value]
        return items

    def _loops(self, loops: list[ast.comprehension], lookup: Lookup) -> Iterator[Lookup]:
        if not loops:
            yield lookup
            return
        for item in list(self.weigh(self._value(loops[0].iter, lookup))):
            inner = _binding(dict(_unpack(loops[0].target, item)), lookup)
            if all(self._value(condition, inner) for condition in loops[0].ifs):
                yield from self._loops(loops[1:], inner)

    def _binary(self, operation: ast.operator | ast.cmpop, left: Any, right: Any) -> Any:
        if isinstance(operation, ast.In | ast.NotIn) and isinstance(right, dict):
            return _BINARY[type(operation)](self.weigh(left), right)  # A large YAML table is no dearer to look in.
        self.weigh(left), self.weigh(right)
        if isinstance(operation, ast.Mult):
            for sequence, times in ((left, right), (right, left)):
                if (
                    isinstance(sequence, Sequence)
                    and isinstance(times, int)
                    and len(sequence) * times > limits.XACRO_VALUE
                ):
                    raise _too_large()
        elif isinstance(operation, ast.Pow | ast.LShift) and isinstance(left, int) and isinstance(right, int):
            if left.bit_length() * right > 2 * _BITS:
                raise ExpressionError("a number is too large")
        elif (
            isinstance(operation, ast.Mod)
            and isinstance(left, str)
            and (left.count("%") > 100 or _PADDING.search(left))
        ):
            raise _too_large()
        return self.weigh(_BINARY[type(operation)](left, right))

    def _attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Namespace):
            return owner.lookup(name)
        if name in _METHODS.get(type(owner), "").split():
            return lambda *arguments, **named: self._method(owner, name, arguments, named)
        if owner is str and name in _METHODS[str].split():
            return lambda text, *arguments: self._method(self.text(text), name, arguments, {})
        if isinstance(owner, dict):
            if name in owner:
                return owner[name]
            raise ExpressionError(f"there is no key {name!r}. {suggest(name, map(str, owner))}")
        raise ExpressionError(f"a {type(owner).__name__} has no {name!r} that xacro may use")

    def _method(self, owner: Any, name: str, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if name != "get":
            self.weigh(owner)
        if name == "format":
            if owner.count("{") > 100:
                raise _too_large()
            return _Formatter().vformat(owner, arguments, named)
        growth: dict[str, Callable[[], int]] = {
            "replace": lambda: owner.count(arguments[0]) * len(arguments[1]),
            "join": lambda: len(owner) * len(arguments[0]),
            **dict.fromkeys(("center", "ljust", "rjust", "zfill"), lambda: arguments[0]),
        }
        if name in growth and growth[name]() > limits.XACRO_VALUE:
            raise _too_large()
        result = getattr(owner, name)(*arguments, **named)
        return list(result) if name in ("items", "keys", "values") else result

    def _call(self, function: Any, arguments: list[Any], named: dict[str, Any]) -> Any:
        """A function that is handed to another, as to ``map``, is called through here as well."""

        def guarded(value: Any) -> Any:
            if not callable(value) or function in (isinstance, _type, dict, str):
                return value
            return lambda *inner: self._call(value, list(inner), {})

        self.weigh((arguments, named))
        if function is str and (len(arguments) > 1 or named):
            raise ExpressionError("str() takes one value here")
        result = function(*map(guarded, arguments), **{key: guarded(value) for key, value in named.items()})
        return self.weigh(list(result) if isinstance(result, Iterator) else result)


def _binding(values: dict[str, Any], outer: Lookup) -> Lookup:
    return lambda name: values[name] if name in values else outer(name)


def _unpack(target: ast.expr, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(target, ast.Name):
        yield target.id, value
    elif isinstance(target, ast.Tuple | ast.List):
        for inner, item in zip(target.elts, value, strict=True):
            yield from _unpack(inner, item)
    else:
        raise ExpressionError("a loop can only assign to names")


class _Formatter(string.Formatter):
    """``str.format`` without its way into the attributes of objects, and without endless padding."""

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if "." in field_name:
            raise ExpressionError("format() cannot look up attributes here")
        return super().get_field(field_name, args, kwargs)

    def format_field(self, value: Any, format_spec: str) -> Any:
        if re.search(r"\d{4}", format_spec):
            raise _too_large()
        return format(value, format_spec)
