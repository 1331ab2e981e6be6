"""Loading rows, and saving values that are loaded again."""

import posixpath
import re
from collections.abc import Callable

from tuneaudit.libraries import arrays
from tuneaudit.libraries.frameworks import DATASET
from tuneaudit.static.constants import absent, literal, number, string, strings
from tuneaudit.static.data import slicing
from tuneaudit.static.data.holdouts import bind_name, is_vague, named_part, role_named
from tuneaudit.static.data.mixing import altered_copies, rows_in, within_samples
from tuneaudit.static.data.objects import duplicate
from tuneaudit.static.filenames import likeness
from tuneaudit.static.lineage import Schema
from tuneaudit.static.placeholders import path_of, variable_of
from tuneaudit.static.regions import How, Region
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Adapted, Adjacent, Loop, Taints, Timed, Tuned, of, only
from tuneaudit.static.values import (
    NONE,
    Const,
    Data,
    Dict,
    Estimator,
    Form,
    Rank,
    Scalar,
    Slice,
    Table,
    Unknown,
    Value,
    identity,
    leaves,
    tuple_of,
)
from tuneaudit.workflow.dependence import Windows
from tuneaudit.workflow.events import Learn, Resample, Score
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Role

_PATHS = ("filepath_or_buffer", "path", "file", "filename", "filepath", "directory", "root", "io")
_CHOOSE_ROWS = ("sheet_name", "key", "name", "skiprows", "filters", "params")
_QUERY = re.compile(
    r"""(?is)\s*(?:select\s[^()]*?\sfrom\s+)?"""
    r"""(?:(?:\w+\.)?["`]?(?P<table>\w+)["`]?|(?:read_\w+\()?'(?P<file>[^']+)'\)?)"""
    r"""(?P<rest>\s.*)?;?"""
)


def save(state: State, where: Value | None, value: Value | None) -> Value:
    if value is not None and (path := path_of(where)):
        saved = duplicate(value, fitted=True) if isinstance(value, Data | Estimator) else value
        if isinstance(saved, Data) and saved.form is Form.ROW and state.loops:
            saved.taints |= _copies_in_folder(state, path, saved)
        elif isinstance(saved, Data) and state.loops and "\0" in path:
            saved.taints -= only(within_samples([saved]), Learn)  # a file for each sample
        state.files[path] = state.files[_between_stages(path)] = saved
        if isinstance(saved, Data | Dict) and not path.startswith(DATASET):
            if not posixpath.splitext(path)[1]:  # numpy adds the suffix
                state.files[f"{path}.{'npy' if isinstance(saved, Data) else 'npz'}"] = saved
    return NONE


def save_sheet(state: State, where: Value | None, sheet: str, data: Data) -> Value:
    """Add a table to a file that holds several."""
    book = state.files.get(path_of(where) or "")
    sheets = book.entries if isinstance(book, Dict) else {}
    return save(state, where, Dict({**sheets, sheet: duplicate(data, fitted=True)}))


def _sheet_of(book: Dict, sheet: Value | None) -> Value:
    if sheet and absent(sheet):
        return book
    names = list(book.entries)
    position = 0 if sheet is None or len(names) == 1 else number(sheet)
    name = string(sheet) or next((name for n, name in enumerate(names) if n == position), None)
    found = book.entries.get(name)
    return found.derived() if isinstance(found, Data) else Unknown()


def _copies_in_folder(state: State, path: str, sample: Data) -> Taints:
    """A loop that writes each sample and an altered copy to one folder has resampled them."""
    folder = posixpath.dirname(path)
    earlier = [
        other
        for name, other in state.files.items()
        if posixpath.dirname(name) == folder and isinstance(other, Data) and other.form is Form.ROW
    ]
    copies = altered_copies([*earlier, sample])
    copies |= {Adjacent(resample) for resample in of(Resample, copies)}
    for other in earlier:
        other.taints |= copies
    return copies


def saved_at(state: State, where: Value | None) -> Value | None:
    path = path_of(where)
    found = path and (_written_here(state, path) or state.written_elsewhere(_between_stages(path)))
    if isinstance(found, Data) and where and of(Loop, where.taints):
        if (
            not only(found.all_taints(), Learn, Resample, Windows)
            and found.region.last.role is None
        ):
            return None  # one of many files, of which nothing matters
    return found.derived() if isinstance(found, Data) else found or None


def _between_stages(path: str) -> str:
    """A path that only the environment knows goes by the name of its variable."""
    return f"{DATASET}environment.{name}" if (name := variable_of(path)) else path


def _written_here(state: State, path: str) -> Value | None:
    if path in state.files:
        return state.files[path]
    # Unknown parts, such as a time stamp, may have been worked out twice.
    alike = [other for other in state.files if likeness(path, other) > 1]
    return state.files[alike[0]] if len(alike) == 1 else None


def load(state: State, dotted: str, flags: frozenset[str], call: Call) -> Value:
    name = dotted.rpartition(".")[2]
    where = call.get(0, *_PATHS)
    path = path_of(where)
    table = name.startswith(("read_", "scan_", "make_")) or name.endswith("txt")
    if isinstance(where, Table) and where.rank is Rank.SOLID and where.form is Form.TABLE:
        return where.derived()  # text that was made from a table
    if "sql" in name and (rows := queried(state, path or "", None)):
        return rows
    if "bundled" not in flags and "sql" not in name and (saved := saved_at(state, where)):
        if name in arrays.SHEET_METHODS and isinstance(saved, Dict):
            saved = _sheet_of(saved, call.get(1, *arrays.SHEET_OPTIONS))
        if not isinstance(saved, Data):
            return saved
        # Rows that were made up are new ones, though they come from one random generator.
        if saved.rank or not table or only(saved.all_taints(), Learn, Score, Tuned):
            return _reloaded(state, saved, path or "", table)
    chosen = [call.get(1, "con")] if "sql" in name else []
    chosen += (call.kwargs.get(option) for option in _CHOOSE_ROWS)
    key: object = path and (path, *map(identity, chosen))
    if "bundled" in flags or (name[0].isupper() and "train" in call.kwargs):
        key = None if name.startswith("make_") else (name, path if "bundled" in flags else None)
    if "pairs" in flags:
        key = tuple(dotted.split(".")[-2:])
    region = state.sources.setdefault(key, Region()) if key else Region()
    # A torchvision data set applies the statistics in its `transform`.
    data = Table(region, Rank.SOLID if table else Rank.OPAQUE, only(call.taints(), Learn, Adapted))
    if table:
        _note_columns(state, region, name, path, call)
        dated = _indexed_by_time(call)
        data.taints = frozenset({Timed(call.site)} if dated else ())
    if table or "as_frame" in call.kwargs:
        data.schema = Schema(object())
    if "pairs" in flags:
        parts = (named_part(state, data, part) or data for part in ("train", "test"))
        return tuple_of(*(tuple_of(part, part.derived()) for part in parts))
    return _part(state, data, flags, call, path) or data


def table_named(name: Value | None) -> Value:
    """The path under which a table of a database is saved."""
    text = string(name)
    return Const(f"{DATASET}table.{text.rpartition('.')[2]}") if text else Scalar()


def queried(state: State, query: str, frames: Callable[[str], Value | None] | None) -> Data | None:
    """The rows of a query that reads one table which a program has written.

    If the database can also read files and the program's frames, `frames` finds those by name.
    """
    match = _QUERY.fullmatch(query.rstrip())
    if not match or re.search(r"(?i)\b(join|group|union)\b", match["rest"] or ""):
        return None
    name = match["table"] or match["file"]
    if match["file"]:
        saved = saved_at(state, Const(name)) if frames else None
    elif frames and isinstance(frame := frames(name), Data):
        saved = frame.derived()
    else:
        saved = saved_at(state, table_named(Const(name)))
    if not isinstance(saved, Data):
        return None
    saved.schema = saved.schema if "*" in query or not query.strip().count(" ") else None
    if re.search(r"(?i)\b(where|limit|sample)\b", match["rest"] or ""):
        return saved.on(saved.region.narrowed(state.cut((saved.region, query), How.OTHER).sides[0]))
    return _reloaded(state, saved, name, is_table=True)


def _reloaded(state: State, data: Data, path: str, is_table: bool) -> Data:
    """Whatever the writer knew of its rows, the reader knows their form and the file's name."""
    if is_table:
        if data.rank is not Rank.SOLID:
            data.rank, data.form = Rank.SOLID, Form.TABLE
        data.schema = data.schema or Schema(object())
    bind_name(state, data, posixpath.splitext(posixpath.basename(path))[0], keep_name=True)
    return data


def _note_columns(state: State, region: Region, reader: str, path: str | None, call: Call) -> None:
    named = (call.kwargs.get(option) or NONE for option in arrays.COLUMN_OPTIONS)
    region.note_columns([name for value in named for name in strings(value) or ()])
    separator = string(call.get(None, *arrays.SEPARATOR_OPTIONS) or Const(",")) or ""
    as_stored = call.kwargs.keys().isdisjoint(arrays.HEADER_OPTIONS) and len(separator) == 1
    if reader.endswith("_csv") and as_stored and path and "\0" not in path:
        state.csv_files.setdefault((path, separator), (call.site, region))


def _indexed_by_time(call: Call) -> bool:
    index, dates = call.kwargs.get("index_col"), call.kwargs.get("parse_dates")
    if index is None or dates is None or literal(index) is False:
        return False
    return literal(dates) is True or list(map(identity, leaves(index))) == list(
        map(identity, leaves(dates))
    )


def _part(
    state: State, data: Data, flags: frozenset[str], call: Call, path: str | None
) -> Data | None:
    """The part that is asked for by a flag, or by an argument such as `train=False`."""
    train = call.kwargs.get("train")
    if isinstance(train, Const):
        return named_part(state, data, "train" if literal(train) else "test")
    if part := string(call.get(None, "subset", "split")):
        return named_part(state, data, part)
    source = data.region.last
    if declared := flags & {"train", "validation", "test"}:
        source.role, source.depth = role_named(min(declared)), 0
    elif source.role is None and path:
        stem = posixpath.splitext(posixpath.basename(path))[0]
        if not is_vague(stem):
            source.role = role_named(stem)
    return None


def generator(state: State, name: str, call: Call, held_share: Value | None) -> Value:
    """`flow`, `flow_from_dataframe` and `flow_from_directory` of a Keras image generator."""
    data = rows_in(call.get(0, "x", "dataframe")) if name != "flow_from_directory" else None
    subset = string(call.kwargs.get("subset"))
    if data is None and subset and (share := number(held_share)):
        whole = load(state, name, frozenset(), call.passing(call.get(0, *_PATHS)))
        if isinstance(whole, Data):
            return _first_share(state, whole, share, subset, call.site)
    if data is None:
        return load(state, name, frozenset(), call)
    bundle = data.derived()
    bundle.rank = Rank.OPAQUE
    return _part(state, bundle, frozenset(), call, None) or data.derived()


def _first_share(state: State, data: Data, share: float, subset: str, site: Site) -> Data:
    """The first files of each class are the validation subset, and the rest are for training."""
    bound, role = Scalar(), role_named(subset)
    bound.share = (data.region, share)
    piece = Slice(None, bound) if role is Role.VALIDATION else Slice(bound, None)
    part = slicing.sliced(state, data, piece, site)
    side = part.region.last
    side.role, side.depth, side.labelled = role, len(state.context.calls) + 1, True
    return part
