"""Puts a price on a leak, by replaying what the tracer saw without it.

`tape` keeps the calls, and `lineage` works out how a table was made from them. `rebuild` makes it
again with each step fitted on training rows alone, `regrouping` keeps tied rows on one side, and
`holdouts` and `folds` score the result for `replay`. `choices` needs no refit, and `pricing` ties
it all to the findings.
"""
