"""Hydra and OmegaConf: composed settings, and objects that `_target_` names."""

import posixpath
from functools import reduce
from pathlib import Path

from tuneaudit.static.constants import given, literal, string
from tuneaudit.static.data import api
from tuneaudit.static.python import commands, configs, modules
from tuneaudit.static.python.definitions import Function, Partial
from tuneaudit.static.python.handlers import decorates, handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.sources.layout import absolute
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Config, Const, Dict, Option, Seq, Unknown, Value
from tuneaudit.workflow.places import Site

MAX_INCLUDED = 8
"""How deep lists of defaults, and targets within targets, are followed."""


@decorates("hydra", "main")
def _main(machine: Machine, call: Call, function: Function) -> None:
    folder = string(call.get(0, "config_path")) or "."
    name = string(call.get(1, "config_name"))
    if name is None and folder.endswith((".yaml", ".yml")):
        folder, name = posixpath.split(folder)
    if function.node.params.params:
        composed = _composed(machine, function.scope.path.parent / folder, name, call.site)
        function.defaults[function.node.params.params[0].name.value] = composed


@handles("hydra", "initialize initialize_config_dir")
def _initialize(machine: Machine, name: str, call: Call) -> Value:
    machine.shared["hydra"] = Config({"folder": call.get(0, "config_path", "config_dir") or NONE})
    return NONE


@handles("hydra", "compose")
def _compose(machine: Machine, name: str, call: Call) -> Value:
    folder = string(machine.shared.get("hydra", Config()).entries.get("folder")) or "."
    top = string(call.get(0, "config_name"))
    return _composed(machine, machine.scope.path.parent / folder, top, call.site)


def _composed(machine: Machine, folder: Path, name: str | None, site: Site) -> Value:
    folder = absolute(folder)
    words = (word.lstrip("+").partition("=") for word in commands.given_words(machine) or ())
    overrides = {key: text for key, equals, text in words if equals and key[:1] != "-"}
    found = _Composer(machine, folder, overrides, site).file(name or "config", "", 0, fixed=True)
    if found is None:
        return Option()
    machine.configured = True
    for key, text in overrides.items():
        if not isinstance(configs.select(found, key), Dict):
            found = configs.overlaid(found, configs.nested(key, commands.argument_value(key, text)))
    return configs.interpolate(found)


class _Composer:
    def __init__(self, machine: Machine, folder: Path, choices: dict[str, str], site: Site) -> None:
        self._machine, self._folder, self._choices, self._site = machine, folder, choices, site
        self._seen: set[tuple[Path, str]] = set()

    def file(self, name: str, package: str, depth: int, *, fixed: bool) -> Value | None:
        """The settings of a file with all that its `defaults` include, placed under `package`."""
        machine, stem = self._machine, name.removesuffix(".yaml").removesuffix(".yml")
        for path in (absolute(self._folder / f"{stem}{suffix}") for suffix in (".yaml", ".yml")):
            inside = "\0" not in name and machine.places_of(str(path))
            if inside and depth <= MAX_INCLUDED and (path, package) not in self._seen:
                if isinstance(plain := configs.content(machine, path, self._site), dict):
                    self._seen.add((path, package))
                    return self._merged(plain, posixpath.dirname(stem), package, depth, fixed)
        return None

    def _merged(
        self, plain: dict[str, object], group: str, package: str, depth: int, fixed: bool
    ) -> Value:
        declared = str(plain.get("@package", "_group_"))
        package = (
            package if declared == "_group_" else declared.removeprefix("_global_").lstrip(".")
        )
        own = {key: value for key, value in plain.items() if key not in ("defaults", "@package")}
        listed = plain.get("defaults")
        entries = listed if isinstance(listed, list) else []
        result: Value = Config()
        for entry in entries if "_self_" in entries else [*entries, "_self_"]:
            part = None
            if entry == "_self_":
                part = configs.nested(package, configs.as_value(own, fixed=fixed))
            elif isinstance(entry, str):
                part = self._included(*posixpath.split(entry), group, package, depth, fixed)
            elif isinstance(entry, dict) and entry:
                key, option = next(iter(entry.items()))
                key = str(key).removeprefix("optional ").removeprefix("override ")
                if isinstance(option := self._choices.get(key, option), str):
                    # A run may choose another option of the group.
                    part = self._included(key, option, group, package, depth, fixed=False)
            result = configs.overlaid(result, part or Config())
        return result

    def _included(
        self, key: str, option: str, group: str, package: str, depth: int, fixed: bool
    ) -> Value | None:
        folder, at, placed = key.partition("@")
        below = (placed if at else folder).strip("/").replace("/", ".")
        package = (
            ""
            if below == "_global_"
            else ".".join(filter(None, (package, below.removeprefix("_here_"))))
        )
        name = posixpath.join(group, folder, option).lstrip("/")
        return self.file(name, package, depth + 1, fixed=fixed)


@handles("hydra", "instantiate call")
def _instantiate(machine: Machine, name: str, call: Call) -> Value:
    config = call.get(0, "config")
    if not isinstance(config, Dict):
        return api.call_unknown(machine, name, call)
    options = {key: value for key, value in call.kwargs.items() if key != "config"}
    return _built(machine, config, Call(call.site, call.args[1:], options), MAX_INCLUDED)


def _built(machine: Machine, config: Value, call: Call, depth: int) -> Value:
    inner = Call(call.site)
    if isinstance(config, Seq) and depth:
        return Seq([_built(machine, item, inner, depth - 1) for item in config.items], config.exact)
    if not isinstance(config, Dict) or not depth:
        return config
    recursive = (
        literal(call.kwargs.get("_recursive_", config.entries.get("_recursive_"))) is not False
    )
    values = {
        str(key): _built(machine, value, inner, depth - 1) if recursive else value
        for key, value in config.entries.items()
    } | call.kwargs
    if not (target := string(values.get("_target_"))):
        return Config(dict(values.items()))
    args = call.args or list(values.get("_args_", NONE).members())
    kwargs = {key: value for key, value in values.items() if key[:1] + key[-1:] != "__"}
    callee = modules.located(machine, target)
    if given(values.get("_partial_")):
        return Partial(callee, args, kwargs)
    return machine.invoke(callee, Call(call.site, args, kwargs))


@handles("hydra", "get_class get_method get_object")
def _locate(machine: Machine, name: str, call: Call) -> Value:
    target = string(call.get(0, "path"))
    return modules.located(machine, target) if target else Unknown()


@handles("hydra", "get_original_cwd")
def _original_folder(machine: Machine, name: str, call: Call) -> Value:
    return Const(".")


@handles("hydra", "to_absolute_path")
@handles("omegaconf", "to_container to_object structured")
def _unchanged(machine: Machine, name: str, call: Call) -> Value:
    return call.get(0, "path", "cfg") or Option()


@handles("omegaconf", "load")
def _load(machine: Machine, name: str, call: Call) -> Value:
    return configs.interpolate(configs.read_or_guess(machine, call.get(0, "file_"), call.site))


@handles("omegaconf", "create DictConfig")
def _create(machine: Machine, name: str, call: Call) -> Value:
    return configs.as_config(call.get(0))


@handles("omegaconf", "from_cli from_dotlist")
def _from_cli(machine: Machine, name: str, call: Call) -> Value:
    return Option()


@handles("omegaconf", "merge")
def _merge(machine: Machine, name: str, call: Call) -> Value:
    return reduce(configs.overlaid, call.args or [Config()])
