"""Code that is chosen by name, and questions about the types of values."""

from fnmatch import fnmatchcase

from tuneaudit.libraries import modelling
from tuneaudit.libraries.table import is_family
from tuneaudit.static.constants import certain, computed, default, string
from tuneaudit.static.data import api
from tuneaudit.static.placeholders import text_of, wildcards
from tuneaudit.static.python import access, containers, modules
from tuneaudit.static.python.definitions import Alternatives, Class, Function, Instance, Module
from tuneaudit.static.python.handlers import first_argument, handles
from tuneaudit.static.python.joins import join, join_all
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.taints import NO_TAINTS
from tuneaudit.static.values import (
    NONE,
    Config,
    Const,
    Dict,
    Estimator,
    External,
    Form,
    Object,
    Option,
    Rank,
    Scalar,
    Seq,
    Table,
    UserCode,
    Value,
    leaves,
)

_PLAIN_TYPES: dict[str, type] = {
    f"builtins.{kind.__name__}": kind for kind in (str, int, float, bool, list, tuple, dict)
}


@handles("builtins", "getattr")
def _getattr(machine: Machine, name: str, call: Call) -> Value:
    owner, key, fallback = first_argument(call), call.get(1) or NONE, call.get(2)
    attribute = string(key)
    if isinstance(owner, Alternatives):
        options = [o for o in owner.options if not attribute or _has(o, attribute)] or [Scalar()]
        return join_all([_getattr(machine, name, call.passing(option, key)) for option in options])
    if not attribute:
        return _member_like(machine, owner, key)
    if fallback and isinstance(owner, Config | Option) and not _has(owner, attribute):
        return default(fallback, (owner, attribute))
    found = access.attribute(machine, owner, attribute, call.site)
    if isinstance(owner, Module) and not certain(key) and isinstance(found, Class):
        return join(found, _member_like(machine, owner, Scalar()))
    return found


def _has(owner: Value, name: str) -> bool:
    match owner:
        case Module():
            return name in owner.scope.names
        case Config():
            return not isinstance(owner.entries.get(name, Option()), Option)
        case Option():
            return not isinstance(owner.fields.get(name, Option()), Option)
    return not isinstance(owner, Object) or owner.defines(name)


def _member_like(machine: Machine, owner: Value, key: Value) -> Value:
    """Each class, or else each function or method, whose name fits what is known of `key`."""
    pattern = wildcards(text_of(key))
    if isinstance(owner, Instance) and pattern != "*":
        names = {name: None for cls in owner.cls.lineage for name in cls.names}
        return join_all([owner.attribute(name) for name in names if fnmatchcase(name, pattern)])
    if isinstance(owner, External) and is_family(owner.dotted):
        return api.member_of(owner.dotted, key)
    if not isinstance(owner, Module):
        return Scalar(key.taints)
    members = [value for name, value in owner.scope.names.items() if fnmatchcase(name, pattern)]
    classes = [member for member in members if isinstance(member, Class)]
    bases = {base for cls in classes for base in cls.bases}
    leaves = [cls for cls in classes if cls not in bases]
    return join_all(leaves or [member for member in members if isinstance(member, Function)])


@handles("builtins", "setattr")
def _setattr(machine: Machine, name: str, call: Call) -> Value:
    if attribute := string(call.get(1)):
        value = call.get(2) or NONE
        access.set_attribute(machine, first_argument(call), attribute, value, call.site)
    return NONE


@handles("builtins", "hasattr")
def _hasattr(machine: Machine, name: str, call: Call) -> Value:
    """Decided where it asks whether something has been fitted or set up yet."""
    owner, attribute = call.get(0), string(call.get(1)) or ""
    if isinstance(owner, Estimator) and attribute.endswith("_"):
        fitted = owner.fit or owner.learned or owner.steps
        return Scalar() if fitted and attribute in modelling.WEIGHTS else Const(bool(fitted))
    if isinstance(owner, Object) and owner.defines(attribute):
        return Const(True)
    return Scalar()


@handles("builtins", "vars globals")
def _vars(machine: Machine, name: str, call: Call) -> Value:
    owner = call.get(0) or Module(machine.scope.module)
    if isinstance(owner, Module):
        names = owner.scope.names.items()
        return Dict({key: value for key, value in names if isinstance(value, UserCode)})
    return containers.namespace_of(owner) if isinstance(owner, Object) else owner


@handles("builtins", "eval")
def _eval(machine: Machine, name: str, call: Call) -> Value:
    """Only the evaluation of a name is followed."""
    first, *rest = (string(call.get(0)) or "").split(".")
    found = machine.scope.find(first)
    for attribute in rest:
        found = found and access.attribute(machine, found, attribute, call.site)
    return found or api.call_unknown(machine, "", call)


@handles("importlib", "import_module")
@handles("builtins", "__import__")
def _import_module(machine: Machine, name: str, call: Call) -> Value:
    text = text_of(call.get(0, "name") or Scalar())
    if text.startswith(".") and (package := string(call.get(1, "package"))):
        text = package + text
    if name == "__import__" and not call.get(3, "fromlist"):
        text = text.partition(".")[0]
    return modules.named(machine, text)


@handles("sys.path", "append insert extend")
def _extend_path(machine: Machine, name: str, call: Call) -> Value:
    for value in leaves(call.args[-1]) if call.args else ():
        if (text := string(value)) is not None:
            machine.import_path += machine.places_of(text)
    return NONE


@handles("builtins", "type")
def _type(machine: Machine, name: str, call: Call) -> Value:
    value = call.get(0)
    return value.cls if isinstance(value, Instance) and len(call.args) == 1 else Scalar()


@handles("builtins", "isinstance")
def _isinstance(machine: Machine, name: str, call: Call) -> Value:
    """Decided for constants and containers against built-in types, and for the user's classes."""
    value, kinds = first_argument(call), leaves(call.get(1) or Scalar())
    answers = {_is_instance(value, kind) for kind in kinds}
    if True not in answers and answers != {False}:
        return Scalar()
    answer = computed(True in answers, name, value, *kinds)
    answer.taints = NO_TAINTS
    return answer


def _is_instance(value: Value, kind: Value) -> bool | None:
    if isinstance(value, Instance) and isinstance(kind, Class):
        return kind in value.cls.lineage
    plain = _PLAIN_TYPES.get(kind.dotted) if isinstance(kind, External) else None
    if plain is None:
        return None
    match value:
        case Const():
            return isinstance(value.value, plain)
        case Dict():
            return plain is dict
        case Seq() if plain not in (list, tuple):
            return False
        case Table(rank=Rank.SOLID, form=Form.TABLE) if plain is str:
            return False
    return None
