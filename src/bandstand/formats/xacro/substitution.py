"""Fills in the ``${expressions}`` and ``$(substitutions)`` of a xacro text, and provides xacro's own functions."""

import math
import os
import re
from pathlib import Path
from typing import Any

from bandstand.formats import markup
from bandstand.formats.confinement import is_confined, within_reach
from bandstand.formats.context import Reading
from bandstand.formats.packages import is_file
from bandstand.formats.xacro.environment import looks_secret
from bandstand.formats.xacro.expressions import MATH, PYTHON, ExpressionError, Interpreter, Namespace
from bandstand.formats.xacro.tables import Lazy, SymbolTable, literal
from bandstand.support.errors import InputError, Source, nearest, suggest
from bandstand.support.storage import absolute
from bandstand.support.yaml_tree import Entry, parse_yaml, yaml_1_1

_PIECE = re.compile(r"(?<!\$)\$(\$++[{(])|\$\{([^}]*+)(\}?)|\$\(([^)]*+)(\)?)")
_COMMANDS = ("arg", "find", "env", "optenv", "dirname", "cwd", "eval")
_YAML_UNITS = {
    "!radians": 1.0,
    "!degrees": math.pi / 180,
    "!meters": 1.0,
    "!millimeters": 0.001,
    "!foot": 0.3048,
    "!inches": 0.0254,
}


class Substituter:
    """Evaluates the texts of one expansion."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.interpreter = Interpreter()
        self.args: dict[str, str] = {}
        self.later = SymbolTable()
        """What the files define at their top level. Old xacro let a name be used above its definition."""
        self.file = ""
        """The file being expanded. While a macro runs, that is the one that called it."""
        self._source = Source()
        xacro = {
            "load_yaml": self._load_yaml,
            "abs_filename": lambda name: str(absolute(self.file).parent / name),
            "dotify": dict,
            "arg": self._arg,
            "tokenize": lambda text, sep=",; ", skip_empty=True: _tokenize(text, sep, skip_empty),
            "fatal": self._fatal,
            "warning": self._warn,
            "error": self._warn,
            "message": lambda *_, **__: "",
            "print_location": lambda: "",
        }
        spaces = {"math": MATH, "python": PYTHON, "xacro": xacro}
        self._globals: dict[str, Any] = {
            **PYTHON,
            **MATH,
            **{name: xacro[name] for name in ("load_yaml", "abs_filename", "dotify")},
            **{name: Namespace(lambda key, names=names: _member(names, key)) for name, names in spaces.items()},  # type: ignore[misc]
        }
        for name, value in reading.options.args.items():
            text = str(value).lower() if isinstance(value, bool) else str(value)
            self.args[name] = self.text(text, SymbolTable(), Source()) if "$(" in text else text

    def text(self, text: str, table: SymbolTable, source: Source) -> str:
        """Return a text with everything in it filled in from the scope `table`. `source` is where it is written."""
        if "$" not in text:
            return text
        value = self.value(text, table, source)
        try:
            return self.interpreter.text(value)
        except ExpressionError as error:
            raise InputError(f"cannot write out {text[:80]!r}: {error}.", source) from None

    def value(self, text: str, table: SymbolTable, source: Source) -> Any:
        """Return the value of a text. One that is a single expression keeps its type."""
        if "$" not in text:
            return text
        pieces: list[Any] = []
        end, outer, self._source = 0, self._source, source
        piece = None
        try:
            for piece in _PIECE.finditer(text):
                pieces += [text[end : piece.start()]] if piece.start() > end else []
                pieces.append(self._piece(piece, table, source))
                end = piece.end()
            pieces += [text[end:]] if end < len(text) else []
            if len(pieces) == 1:
                return pieces[0]
            return self.interpreter.weigh("".join(map(self.interpreter.text, self.interpreter.weigh(pieces))))
        except ExpressionError as error:
            reason = str(error) if str(error).endswith((".", "?")) else f"{error}."
            raise InputError(f"cannot evaluate {(piece[0] if piece else text)[:120]}: {reason}", source) from None
        finally:
            self._source = outer

    def from_caller(self, name: str, source: Source) -> tuple[str, Source]:
        """Return a relative name as xacro takes it, from the folder of `file`, and the place that answers for it.

        A name that matches nothing there is returned as it is, to be searched for from `source`. A macro may read what
        its caller may, unless that is everything.
        """
        if self.file == source.file or "://" in name or Path(name).is_absolute() or not Path(name).name:
            return name, source
        path, caller = absolute(self.file).parent / name, Source(self.file)
        if not (within_reach(path.parent) and (is_file(path) or any(path.parent.glob(path.name)))):
            return name, source
        return str(path), source if self.reading.is_users_own(caller) else caller

    def lookup(self, name: str, table: SymbolTable) -> Any:
        """Return the value of a property or a built-in name. A lazy property is evaluated on its first use."""
        holder = table.holder(name)
        if holder is None:
            if name in self._globals:
                return self._globals[name]
            if name not in self.later.values:
                known = [other for each in table.chain() for other in each.values if not other.startswith("*")]
                close = nearest(name, known)
                hint = f"Did you mean {close[0]!r}?" if close else "Define it with <xacro:property>."
                hint = f"For the argument, write $(arg {name})." if name in self.args else hint
                raise ExpressionError(f"{name!r} is not defined. {hint}")
            holder = self.later
        value = holder.values[name]
        if isinstance(value, Lazy):
            if value.evaluating:
                raise ExpressionError(f'{name!r} is defined by itself. To use its earlier value, add lazy_eval="false"')
            value.evaluating = True
            scope = table.chain()[-1] if holder is self.later else holder
            value = holder.values[name] = literal(self.value(value.text, scope, value.source))
        return value

    def _piece(self, piece: re.Match[str], table: SymbolTable, source: Source) -> Any:
        escaped, expression, brace, command, bracket = piece.groups()
        if escaped:
            return escaped
        if not (brace or bracket):
            raise ExpressionError(f"it is never closed. Add {'}' if command is None else ')'}")
        if command is None:
            return self.interpreter.evaluate(
                self.text(expression, table, source), lambda name: self.lookup(name, table)
            )
        return self._command(self.text(command, table, source), source)

    def _command(self, text: str, source: Source) -> str:
        self.interpreter.spend()
        match text.split():
            case ["arg", name]:
                return self._arg(name)
            case ["find" | "find-pkg-share", name]:
                # A package that is absent matters only if a file in it is needed. Whatever needs one reports it.
                return str(self.reading.finder.package(name, self.reading.near(source)) or f"package://{name}")
            case ["env", name] if is_confined():
                raise ExpressionError(f"a client cannot read the server's environment. Pass {name} as an argument")
            case ["optenv", _, *default] if is_confined():
                return " ".join(default)
            case ["env" | "optenv", name, *_] if looks_secret(name, os.environ.get(name, "")):
                if not self.reading.is_users_own(source):
                    problem = f"{name} looks like a secret, which a model is not given"
                    raise ExpressionError(f"{problem}. If you trust the model with it, use --any-path")
                return os.environ[name]
            case ["env", name]:
                if name not in os.environ:
                    raise ExpressionError(f"the environment has no {name}. Set it, or use $(optenv {name} default)")
                return os.environ[name]
            case ["optenv", name, *default]:
                return os.environ.get(name, " ".join(default))
            case ["dirname"]:
                return str(absolute(source.file).parent)
            case ["cwd"]:
                return str(Path.cwd())
            case ["eval", _, *_]:
                return self.interpreter.text(self.interpreter.evaluate(text.strip()[4:], self._argument_or_global))
            case [name, *_] if name not in _COMMANDS:
                raise ExpressionError(f"there is no substitution {name!r}. {suggest(name, _COMMANDS)}")
        raise ExpressionError("it has the wrong number of words. Write it as in $(arg name) or $(find package)")

    def _arg(self, name: str) -> str:
        if name not in self.args:
            hint = "".join(f" Did you mean {other!r}?" for other in nearest(name, self.args))
            raise ExpressionError(f"the argument {name!r} has no value.{hint} Give one with --arg {name}:=VALUE")
        self.reading.used_args.add(name)
        return self.args[name]

    def _argument_or_global(self, name: str) -> Any:
        known = {**self._globals, "true": True, "false": False}
        return known[name] if name in known else literal(self._arg(name))

    def _fatal(self, *words: object) -> None:
        raise InputError(" ".join(map(str, words)) or "the file stops its own expansion here.", self._source)

    def _warn(self, *words: object, **_: object) -> str:
        self.reading.findings.ignored(self._source, f"the file's own warning: {' '.join(map(str, words))}")
        return ""

    def _load_yaml(self, name: object) -> Any:
        path = self.reading.locate(*self.from_caller(str(name), self._source), "the YAML file", "essential")
        assert path is not None
        text = markup.read_text(path, str(path), self._source)
        self.interpreter.spend(len(text))
        findings = self.reading.findings
        root = parse_yaml(text, str(path), findings=findings, scalars=yaml_1_1, tags=_YAML_UNITS, typed_keys=True)
        return root.plain(self._yaml_scalar)

    def _yaml_scalar(self, entry: Entry) -> Any:
        """Return a scalar of a YAML file. One that is tagged with a unit is an expression, and is converted to SI."""
        self.interpreter.spend()
        if not entry.tag:
            return entry.value
        number = self.interpreter.evaluate(entry.value, lambda name: self.lookup(name, SymbolTable()))
        return float(number) * _YAML_UNITS[entry.tag]


def _member(names: dict[str, Any], name: str) -> Any:
    if name not in names:
        raise ExpressionError(f"there is no {name!r} there. {suggest(name, names)}")
    return names[name]


def _tokenize(text: str, separators: str, skip_empty: bool) -> list[str]:
    words = re.split(f"[{re.escape(separators)}]", text) if separators else [text]
    return [word for word in words if word or not skip_empty]
