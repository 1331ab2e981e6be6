"""The readers of YAML, TOML, JSON and INI."""

from tuneaudit.static.constants import length, string
from tuneaudit.static.data import api
from tuneaudit.static.placeholders import path_of
from tuneaudit.static.python import configs, containers
from tuneaudit.static.python.definitions import Builtin
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import (
    NONE,
    Config,
    Const,
    Container,
    External,
    Method,
    Object,
    Option,
    Seq,
    Table,
    Unknown,
    Value,
    contents,
)
from tuneaudit.workflow.naming import role_of


@handles("yaml", "load safe_load full_load unsafe_load")
@handles("oyaml", "load safe_load full_load")
@handles("ruamel", "load safe_load")
@handles("toml", "load loads")
@handles("tomli", "load loads")
@handles("tomllib", "load loads")
def _load(machine: Machine, name: str, call: Call) -> Value:
    where = call.get(0, "stream", "f")
    return machine.files.get(path_of(where) or "") or configs.read_or_guess(
        machine, where, call.site
    )


@handles("ruamel", "YAML")
def _loader(machine: Machine, name: str, call: Call) -> Value:
    return Object({"load": External("yaml.load"), "dump": External("yaml.dump")})


@handles("json", "load loads")
def _load_json(machine: Machine, name: str, call: Call) -> Value:
    """JSON also holds data and results, so it is taken for settings only if it looks like them."""
    where = call.get(0, "fp", "s")
    path = path_of(where) or ""
    if isinstance(where, Container):
        return where
    if isinstance(where, Table):
        return where.derived()
    if path not in machine.files and configs.names_settings(path):
        if found := configs.read(machine, where, call.site):
            return found
    if saved := api.saved_at(machine, where):
        return saved
    found = configs.read(machine, where, None)
    if isinstance(found, Config) and all(
        length(v) is not None for v in contents(found) if isinstance(v, Seq)
    ):
        if not any(isinstance(v, Seq) and role_of(str(k)) for k, v in found.entries.items()):
            return found
    named = isinstance(where, Option) and configs.names_settings(where.name)
    return Option() if named or configs.names_settings(path) else Unknown()


@handles("json", "dump")
@handles("yaml", "dump safe_dump")
def _dump(machine: Machine, name: str, call: Call) -> Value:
    return api.save(machine, call.get(1, "fp", "stream"), call.get(0, "obj", "data"))


@handles("configparser", "ConfigParser RawConfigParser")
def _ini(machine: Machine, name: str, call: Call) -> Value:
    sections = Config()

    def read(call: Call) -> Value:
        containers.merged(sections, configs.read(machine, call.get(0), call.site) or NONE)
        return NONE

    def get(call: Call) -> Value:
        section = machine.subscript(sections, call.get(0, "section") or NONE, call.site)
        return machine.subscript(section, call.get(1, "option") or NONE, call.site)

    def converted(call: Call) -> Value:
        text = (string(get(call)) or "").lower()
        if text in _TRUTH:
            return Const(_TRUTH[text])
        return machine.invoke(External("builtins.float"), call.passing(get(call)))

    return Object(
        {
            **dict.fromkeys(("read", "read_file"), Builtin(read)),
            **dict.fromkeys(("getint", "getfloat", "getboolean"), Builtin(converted)),
            "get": Builtin(get),
            "__getitem__": Method(sections, "__getitem__"),
        }
    )


_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
