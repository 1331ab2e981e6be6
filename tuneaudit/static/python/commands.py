"""Command lines: those that `dvc.yaml` or a Makefile records, and what parsers make of them."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path

from tuneaudit.libraries.frameworks import DVC_PARAMETERS, DVC_STAGES
from tuneaudit.static.constants import absent, default, literal, string
from tuneaudit.static.placeholders import text_of
from tuneaudit.static.python import configs, paths
from tuneaudit.static.python.definitions import Parameter
from tuneaudit.static.python.handlers import CONSTANTS
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.sources.layout import absolute
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Config, Const, Option, Seq, Value, leaves
from tuneaudit.workflow.secrets import is_secret_name

_OPERATORS = frozenset({"&&", "||", ";", "|", ">", ">>", "2>&1"})


def arguments(machine: Machine, script: Path) -> list[str] | None:
    """The arguments that the project's first recorded command gives a script."""
    for start, words in recorded(machine, script):
        for position, word in enumerate(words):
            if position and words[position - 1] == "-m":
                word = word.replace(".", "/") + ".py"
            if word.endswith(".py") and script in (absolute(start / word), start / "src" / word):
                return list(takewhile(lambda w: w not in _OPERATORS, words[position + 1 :]))
    return None


def recorded(machine: Machine, script: Path) -> list[tuple[Path, list[str]]]:
    """The commands in the folders around a script, the nearest first."""
    project, root = machine.project, machine.project.layout.root(script.parent)
    folders = (folder for folder in script.parents if folder.is_relative_to(root))
    return [
        command
        for folder in folders
        for command in project.remembered(("commands", folder), partial(_commands, machine, folder))
    ]


def _commands(machine: Machine, folder: Path) -> list[tuple[Path, list[str]]]:
    """Each command with the folder that it runs in."""
    lines = _dvc_commands(machine, folder)
    if isinstance(makefile := configs.content(machine, folder / "Makefile", None), list):
        lines += (
            (folder, line) for line in makefile if line.startswith("\t") and "py" in line.lower()
        )
    found = []
    for start, line in lines:
        with suppress(ValueError):
            found.append((start, shlex.split(re.sub(r"\$[({]?\w+[)}]?", "\0\0", line))))
    return found


def _dvc_commands(machine: Machine, folder: Path) -> list[tuple[Path, str]]:
    plan = configs.as_value(configs.content(machine, folder / DVC_STAGES, None))
    if (stages := configs.select(plan, "stages")) is None:
        return []
    names = configs.as_value(configs.content(machine, folder / DVC_PARAMETERS, None) or {})
    for extra in (configs.select(plan, "vars") or NONE).members():
        if file := string(extra):
            place = absolute(folder / file.partition(":")[0])
            inside = place.is_relative_to(folder)
            extra = configs.as_value((inside and configs.content(machine, place, None)) or {})
        names = configs.overlaid(names, extra)
    found = []
    for stage in stages.members():
        stage = configs.select(stage, "do") or stage
        start = absolute(folder / (string(configs.select(stage, "wdir")) or "."))
        for command in leaves(configs.select(stage, "cmd") or NONE):
            found.append((start, text_of(configs.resolved(command, names, names))))
    return found


def given_words(machine: Machine) -> list[str] | None:
    """The arguments of the program that is being read."""
    words = arguments(machine, machine.path)
    machine.configured |= bool(words)
    return words


def word_value(word: str) -> Value:
    if re.fullmatch(r"-?\d{1,15}(\.\d{1,15})?", word):
        return default(Const(float(word) if "." in word else int(word)), object())
    return default(paths.like(word), object())


def argument_value(name: str, word: str) -> Value:
    return configs.secret(name, word) if is_secret_name(name) else word_value(word)


def parsed(machine: Machine, parameters: Sequence[Parameter]) -> dict[str, Value]:
    """The value of each parameter: as the recorded command gives it, or else its default."""
    values: dict[str, Value] = {}
    for parameter in parameters:
        usual = parameter.default
        found = (
            Option(parameter.name) if usual is None or absent(usual) else default(usual, object())
        )
        values[parameter.name] = found
    options = {flag: parameter for parameter in parameters for flag in parameter.flags}
    positional = (parameter for parameter in parameters if not parameter.flags)
    words = iter(given_words(machine) or ())
    for word in words:
        flag, equals, text = word.partition("=")
        if (option := options.get(flag)) and option.is_switch:
            values[option.name] = default(Const(not literal(option.default)), object())
        elif option:
            values[option.name] = argument_value(option.name, text if equals else next(words, ""))
        elif not word.startswith("-") and (argument := next(positional, None)):
            values[argument.name] = argument_value(argument.name, word)
    return values


def declared(call: Call, *, is_switch: bool) -> Parameter | None:
    """The parameter that a call such as `add_argument("-o", "--out-dir", default=...)` declares."""
    words = [word.partition("/")[0] for word in map(string, call.args) if word]
    flags = tuple(word for word in words if word.startswith("-"))
    if not words:
        return None
    plain = [word for word in words if word not in flags]
    spelled = next(iter([*plain, *(flag for flag in flags if flag.startswith("--")), *flags]))
    name = string(call.kwargs.get("dest")) or spelled.lstrip("-").replace("-", "_")
    return Parameter(name, flags, call.kwargs.get("default"), is_switch)


def _argv(machine: Machine) -> Value:
    words = given_words(machine)
    found = Option() if words is None else Seq([Const(machine.path.name), *map(word_value, words)])
    return machine.shared.setdefault("sys", Config()).entries.setdefault("argv", found)


CONSTANTS["sys.argv"] = _argv
