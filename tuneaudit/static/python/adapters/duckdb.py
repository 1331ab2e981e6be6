"""DuckDB: statements that copy rows between the program's frames, tables and files."""

import re

from tuneaudit.static.constants import string
from tuneaudit.static.data import api
from tuneaudit.static.placeholders import text_of
from tuneaudit.static.python import paths
from tuneaudit.static.python.definitions import Builtin
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Config, Const, External, Object, Unknown, Value

_FILLS = re.compile(
    r"(?is)(?:create (?:or replace )?table (?:if not exists )?|insert into )"
    r'(?:\w+\.)?"?(\w+)"? (?:as )?(select .*)'
)
_COPIES = re.compile(r"(?is)copy \(?(.*?)\)? to '([^']+)'.*")
_FETCHERS = ("df", "fetchdf", "fetch_df", "to_df", "pl", "arrow", "fetch_arrow_table")


def _registered(machine: Machine) -> Config:
    return machine.shared.setdefault("duckdb", Config())


@handles("duckdb", "connect")
def _connect(machine: Machine, name: str, call: Call) -> Value:
    return External("duckdb")


@handles("duckdb", "register")
def _register(machine: Machine, name: str, call: Call) -> Value:
    view, frame = call.get(0, "view_name"), call.get(1, "python_object")
    _registered(machine).entries[string(view)] = frame or NONE
    return NONE


@handles("duckdb", "execute sql query table")
def _execute(machine: Machine, name: str, call: Call) -> Value:
    def frame(name: str) -> Value | None:
        return _registered(machine).entries.get(name) or machine.scope.find(name)

    statement = " ".join(text_of(call.get(0, "query", "table_name") or NONE).split())
    if fills := _FILLS.fullmatch(statement):
        rows = api.queried(machine, fills[2], frame)
        return api.save(machine, api.table_named(Const(fills[1])), rows)
    if copies := _COPIES.fullmatch(statement):
        return api.save(machine, paths.like(copies[2]), api.queried(machine, copies[1], frame))
    if result := api.queried(machine, statement, frame):
        return Object(dict.fromkeys(_FETCHERS, Builtin(lambda _: result.derived())))
    return Unknown()
