"""The verbs of the library model, with the flags and the usual parameters of each."""

from collections.abc import Mapping
from enum import StrEnum


class Does(StrEnum):
    """The first word of a table line."""

    LOAD = "load"
    SAVE = "save"
    SPLIT = "split"
    SPLITTER = "splitter"
    SUBSET = "subset"
    SECTIONS = "sections"
    EXCEPT = "except"
    STACK = "stack"
    MERGE = "merge"
    TABLE = "table"
    COMBINE = "combine"
    KEEP = "keep"
    WRAP = "wrap"
    INDICES = "indices"
    NUMBERS = "numbers"
    EXPRESSION = "expression"
    STATISTIC = "statistic"
    LEARN = "learn"
    RANK = "rank"
    TRANSFORMER = "transformer"
    LOOKUP = "lookup"
    STATELESS = "stateless"
    SAMPLER = "sampler"
    RESAMPLE = "resample"
    AUGMENT = "augment"
    SHIFT = "shift"
    FILTER = "filter"
    WINDOWS = "windows"
    PIPELINE = "pipeline"
    UNION = "union"
    MODEL = "model"
    TRAIN = "train"
    TRAINER = "trainer"
    STOPPER = "stopper"
    OPTIMIZER = "optimizer"
    CLONE = "clone"
    METRIC = "metric"
    CROSS_VALIDATE = "cross-validate"
    SEARCH = "search"
    STUDY = "study"
    MINIMIZE = "minimize"
    DISTRIBUTION = "distribution"
    COMPARE = "compare"
    HOLDOUT = "holdout"
    REPORT = "report"
    OBJECT = "object"


FLAGS: Mapping[Does, str] = {
    # bundled: comes with the library; pairs: gives `(X, y), (X_test, y_test)`
    Does.LOAD: "train validation test bundled pairs",
    # archive: saves its keyword arguments under their names
    Does.SAVE: "path-first archive",
    # lengths: cuts one data set into parts of listed sizes; rest: and one more part;
    # ordered: does not shuffle; named: gives a dictionary with the keys `train` and `test`
    Does.SPLIT: "lengths rest ordered named",
    # rows: takes no notice of groups
    # forward: trains on earlier rows and scores later ones
    Does.SPLITTER: "shuffles groups rows forward",
    # series: takes one series, never an array of them; trailing: reads no later rows;
    # convolves: is centred only in the mode `same`; fills: changes only the gaps
    Does.FILTER: "series trailing convolves fills",
    # apart: the windows do not overlap
    Does.WINDOWS: "apart",
    # column: stands for the columns that it names; except: for all the others
    Does.EXPRESSION: "column except",
    Does.STACK: "columns",
    # stream: a data set that is computed again on each pass
    # in-place: changes its argument; labelled: packs features with their labels
    Does.KEEP: "shuffles in-place labelled time stream",
    # loads: unless it is given a tuple of data sets, it loads them
    Does.WRAP: "loads",
    # replaces: always draws with replacement
    Does.INDICES: "replaces",
    # ends: takes both ends and a count; log: of exponents; geometric: with a constant ratio
    Does.NUMBERS: "ends log geometric",
    # table: counts pairs, so that it scores predictions
    Does.STATISTIC: "table",
    # statistic: of one column, like a mean; embedding: gives what it learned, not the rows
    Does.LEARN: "target statistic embedding",
    # repeats: copies every row
    Does.RESAMPLE: "repeats",
    # unnamed: names its steps after their classes
    Does.PIPELINE: "unnamed",
    Does.UNION: "unnamed",
    # frozen: the copy ignores `fit`
    Does.CLONE: "unfitted frozen",
    # curve: gives a score at each threshold, and then the thresholds
    Does.METRIC: "curve",
    # settings: returns the winning settings
    Does.MINIMIZE: "settings",
    # layer: sits inside a network; same-columns: gives back the columns that it was given;
    # fit-only: cannot transform rows that it was not fitted on
    Does.TRANSFORMER: "target clusters layer same-columns fit-only",
    Does.SAMPLER: "under",
    # given: takes its rows when it is made; appends: `transform` adds its predictions;
    # saved: is read from a file; adjusts: wraps a model, and may only adjust its output
    Does.MODEL: "dummy network given appends saved adjusts",
    # checkpoint: saves the model; any-metric: watches the evaluation set unless told otherwise
    Does.STOPPER: "checkpoint any-metric",
    # groups: given groups and only a number of folds, it keeps them whole, as does its search
    Does.CROSS_VALIDATE: "predicts sweeps booster groups",
    # ranges: a tuple in its space is a range, not a list of values
    Does.SEARCH: "random halving ranges",
    # width: takes a start and a width, not two ends; labelled: takes its name first
    Does.DISTRIBUTION: "width labelled log",
}

_DATA = "X|x|a|data|dataset|input|obs: data"
_SEED = "random_state|seed|generator|random_seed|rng: seed"
_PATH = "path|filepath_or_buffer|file|filename|filepath|fname|directory|root|io|f|source: path"
_EVALUATION = (
    "eval_set|valid_sets|evals|validation_data|validation_frame: eval_sets, "
    "eval_X|X_val: eval_data, eval_y|y_val: eval_target, eval_names|valid_names: eval_names, "
    "validation_split: eval_share, callbacks"
)

FIT = (
    "X|x|raw_documents|texts|data|train_data|df|generator|exog|training_frame: data, y|Y: target, "
    f"*, groups, {_EVALUATION}"
)
"""The usual parameters of `fit`, and of the other methods that take rows."""

PARAMETERS: Mapping[str, str] = {
    "load": f"{_PATH}, *, sheet_name|key|name: sheet, subset|split: part, train",
    "save": f"obj|value: data, {_PATH}",
    "save path-first": f"{_PATH}, arr|X: data",
    "split": f"*, test_size, train_size, shuffle=True, stratify, {_SEED}",
    "split lengths": f"{_DATA}, lengths, *, shuffle=True, {_SEED}",
    "splitter": f"n_splits|n_folds|n_iter: folds, *, n_repeats: repeats, shuffle, {_SEED}",
    "subset": f"{_DATA}, indices|sampler: indices",
    "sections": "ary: data, indices_or_sections: bounds, axis=0",
    "except": "ar1|arr: data, ar2|obj: indices, *, axis",
    "stack": "objs|arrays|tup|tensors|blocks|items|datasets|dsets: data, axis|dim|how: axis",
    "wrap": "iterable|module|model|function|sequences: data",
    "keep": f"{_DATA}, *, label: target",
    "indices": "a|x|n|population: data, size|k: size, *, replace=False",
    "filter series": "endog|x: data",
    "statistic": f"{_DATA}, axis|dim: axis",
    "learn": f"{_DATA}, *, axis",
    "learn target": f"{_DATA}, y: target, *, axis",
    "resample repeats": "a|A: data, repeats|reps: count, axis",
    "resample": f"*, replace=True, {_SEED}",
    "numbers": "start, stop, step|num: count",
    "pipeline": "steps",
    "union": "transformers|transformer_list: steps, *, remainder",
    "model given": "endog: target, exog|data: data",
    "train": "params: settings, dtrain|train_set|pool: data, num_boost_round|iterations: rounds, "
    f"*, {_EVALUATION}",
    "trainer": "*, model, train_dataset: data, eval_dataset: eval_sets, callbacks",
    "stopper": "*, monitor, data_name|data: eval_name",
    "optimizer": "params: model",
    "metric": "y_true: target, y_pred|y_score: predictions",
    "cross-validate": "estimator|search: model, X: data, y: target, "
    "*, groups, cv|folds: folds, scoring",
    "cross-validate booster": "params: settings, dtrain|train_set|pool: data, "
    "num_boost_round|iterations: rounds, *, folds",
    "search": "estimator: model, param_grid|param_distributions|search_spaces: space, "
    f"*, n_iter|n_candidates: draws, cv: folds, scoring, refit=True, {_SEED}",
    "study": "f: objective",
    "minimize": "fn|func|fun: objective, space|dimensions: space, "
    "*, n_trials|max_evals|n_calls: draws, trials",
    "distribution": "low|loc: low, high|scale: high, prior='uniform', *, name: label",
    "distribution labelled": "label, low, high, *, prior='uniform'",
    "compare": "candidates: model, X: data, y: target",
    "holdout": "X: data, y: target, *, time",
}
"""The usual parameters of a verb, or of a verb with one flag. Any other takes `data` first."""

DEFAULT_PARAMETERS = _DATA
