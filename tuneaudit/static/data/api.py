"""All that the semantics of Python may ask of the semantics of data.

`static/python` handles what the language defines. Where an operand belongs to a library or is
unknown, it hands the operation over through this module, and is called back through `State`.
"""

from tuneaudit.static.data.calls import call_library, perform, reduce
from tuneaudit.static.data.column_lists import column_names, means_numbers
from tuneaudit.static.data.conditions import (
    collected,
    conditioned,
    end_of_pass,
    filtered_by,
    leave_loop,
    skip_pass,
    under_condition,
)
from tuneaudit.static.data.datasets import constructed
from tuneaudit.static.data.dispatch import call_method, call_value
from tuneaudit.static.data.files import queried, save, saved_at, table_named
from tuneaudit.static.data.holdouts import bind_name
from tuneaudit.static.data.instances import (
    call_inherited,
    call_instance,
    call_own_method,
    inherit,
    returned,
)
from tuneaudit.static.data.maxima import extreme, looked_up, lookup_of_best, sorted_by, winner_by
from tuneaudit.static.data.members import (
    attribute,
    changed_in_place,
    delete_item,
    item,
    iterate,
    member_of,
    set_attribute,
    set_item,
    size,
    unpacked,
    window_of_list,
)
from tuneaudit.static.data.mixing import mix, rows_in
from tuneaudit.static.data.operators import arithmetic, comparison, inverse
from tuneaudit.static.data.reports import as_text, display, shown, stored
from tuneaudit.static.data.selection import end_of_loop, of_many_runs
from tuneaudit.static.data.stacking import stacked
from tuneaudit.static.data.unlisted import call_unknown

__all__ = [  # noqa: RUF022
    # Calls
    "call_library",
    "call_method",
    "call_unknown",
    "call_value",
    "perform",
    "returned",
    # The user's classes, where they extend a library's
    "call_inherited",
    "call_instance",
    "call_own_method",
    "constructed",
    "inherit",
    # Attributes, subscripts and iteration
    "attribute",
    "changed_in_place",
    "column_names",
    "delete_item",
    "item",
    "iterate",
    "looked_up",
    "means_numbers",
    "member_of",
    "set_attribute",
    "set_item",
    "size",
    "unpacked",
    "window_of_list",
    # Operators and built-in functions
    "arithmetic",
    "comparison",
    "extreme",
    "inverse",
    "lookup_of_best",
    "mix",
    "reduce",
    "rows_in",
    "sorted_by",
    "stacked",
    "winner_by",
    # Names and text
    "as_text",
    "bind_name",
    "display",
    "shown",
    "stored",
    # Files
    "queried",
    "save",
    "saved_at",
    "table_named",
    "of_many_runs",
    # Control flow
    "collected",
    "conditioned",
    "end_of_loop",
    "end_of_pass",
    "filtered_by",
    "leave_loop",
    "skip_pass",
    "under_condition",
]
