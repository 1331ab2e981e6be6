"""Arrays, frames, files and plots."""

CALLS = {
    "numpy": {
        "load": "load loadtxt genfromtxt fromfile",
        "save path-first": "save savetxt",
        "save path-first archive": "savez savez_compressed",
        "statistic": "mean median std var min max amin amax sum average ptp nanmean nanmedian "
        "nanstd nanvar nanmin nanmax nansum",
        "statistic (a, q, axis)": "percentile quantile nanpercentile nanquantile",
        "statistic (x)": "bincount",
        "statistic (m: data)": "cov",
        "rank": "corrcoef",
        "stack": "concatenate vstack append",
        "stack columns": "hstack column_stack dstack stack",
        "sections": "split array_split vsplit",
        "except": "setdiff1d",
        "except (arr, obj, axis)": "delete",
        "subset": "take",
        "keep": "reshape expand_dims squeeze ravel",
        "numbers": "arange",
        "numbers ends (start, stop, num=50)": "linspace",
        "numbers ends log (start, stop, num=50)": "logspace",
        "numbers ends geometric (start, stop, num=50)": "geomspace",
        "resample repeats": "repeat tile",
        "augment": "flip fliplr flipud rot90",
    },
    "numpy.linalg": {"statistic (a)": "svd"},
    "collections": {"statistic": "Counter"},
    "numpy.random": {
        "indices": "permutation",
        "keep shuffles in-place": "shuffle",
        "indices (a, size, replace=True)": "choice",
        "augment": "normal randn",
    },
    "pandas": {
        "load": "read_csv read_table read_excel read_json read_parquet read_feather read_pickle "
        "read_hdf read_sql read_sql_query read_sql_table read_stata read_sas read_fwf read_orc",
        "save": "to_pickle",
        "wrap (path: data)": "ExcelWriter",
        "wrap (path_or_buffer: data)": "ExcelFile",
        "stack": "concat",
        "merge": "merge merge_asof",
        "table": "DataFrame",
        "learn statistic (x)": "qcut",
        "statistic table (index: data)": "crosstab",
        "statistic table (data)": "pivot_table",
        "keep time": "to_datetime DatetimeIndex date_range bdate_range",
    },
    "polars": {
        "load": "read_csv scan_csv read_parquet scan_parquet read_ipc scan_ipc read_ndjson",
        "stack": "concat",
        "expression": "when lit coalesce sum_horizontal mean_horizontal",
        "expression column": "col all",
        "expression except": "exclude",
    },
    "pyarrow": {"keep": "from_pandas", "load": "read_table", "save": "write_table"},
    "scipy.sparse": {
        "stack": "vstack",
        "stack columns": "hstack",
        "load": "load_npz",
        "save path-first": "save_npz",
    },
    "scipy.stats": {
        "learn (a, axis=0); unless axis=1, axis=-1; like sklearn.preprocessing.StandardScaler": (
            "zscore"
        ),
        "learn statistic (x, lmbda); unless lmbda": "boxcox yeojohnson",
        "learn statistic (a); unless axis=1, axis=-1": "rankdata",
        "statistic": "mode iqr",
        "statistic (a, proportiontocut, axis)": "trim_mean",
        "rank": "pearsonr spearmanr kendalltau pointbiserialr ttest_ind f_oneway chi2_contingency",
    },
    "scipy.stats.mstats": {"learn statistic (a); unless axis=1, axis=-1": "winsorize"},
    "scipy.cluster.vq": {
        "learn (obs); like sklearn.preprocessing.StandardScaler(with_mean=False)": "whiten",
    },
    "scipy.ndimage": {"augment": "rotate shift"},
    "cv2": {"augment": "flip rotate warpAffine", "save path-first": "imwrite"},
    "skimage.transform": {"augment": "rotate"},
    "statistics": {"statistic": "mean fmean median mode stdev pstdev variance"},
    "random": {
        "keep shuffles in-place": "shuffle",
        "indices": "sample",
        "indices replaces (population, *, k)": "choices",
    },
    "joblib": {"load": "load", "save": "dump", "wrap": "delayed"},
    "pickle": {"load": "load", "save": "dump"},
    "sqlalchemy": {"wrap (text: data)": "text"},
    "copy": {"clone": "copy deepcopy"},
    "mlflow": {"report": "log_metric log_metrics"},
}

METHODS = {
    "split named": "train_test_split",
    "split lengths (data, weights: lengths, seed)": "randomSplit",
    "split lengths rest (data, ratios: lengths)": "split_frame",
    "windows": "unfold",
    "subset (data, used_indices: indices)": "subset",
}
"""Methods of frames and data sets that are functions of the rows they are called on."""

FREE_METHODS = {
    "permutation": "numpy.random.permutation",
    "choice": "numpy.random.choice",
    "create_valid": "lightgbm.Dataset",
}
"""Methods that do what a function does, and take no rows from what they are called on."""

GATHERERS = frozenset({"joblib.Parallel"})
"""Classes whose instances run the calls that they are given, and list the results."""

MOMENTS = ("datetime.", "pandas.Timestamp")
"""What makes a point in time, by the start of its name."""
COLUMN_JOINER, ROW_JOINER = "numpy.c_", "numpy.r_"

LOOKALIKES = {
    "cudf": "pandas",
    "modin": "pandas",
    "dask": "pandas",
    "cupy": "numpy",
    "jax": "numpy",
    "cuml": "sklearn",
    "dill": "pickle",
    "cloudpickle": "pickle",
    "tensorflow": "keras",
    "tf_keras": "keras",
    "pytorch_lightning": "lightning",
}
"""Packages that copy another's names."""

ALIASES = {
    "np": "numpy",
    "pd": "pandas",
    "pl": "polars",
    "plt": "matplotlib.pyplot",
    "sns": "seaborn",
    "xgb": "xgboost",
    "lgb": "lightgbm",
    "tf": "tensorflow",
    "sm": "statsmodels.api",
    "nn": "torch.nn",
    "stats": "scipy.stats",
    **{name: name for name in ("sklearn", "keras", "torch", "optuna")},
    **{
        name: f"sklearn.{name}"
        for name in ("metrics", "preprocessing", "model_selection", "cross_validation", "svm")
    },
}
"""What these names mean when their import is out of sight."""

BARE_NAMES = frozenset(
    {"scale", "resample", "shuffle", "clone", "zscore", "chi2", "fmin", "mean", "median", "std"}
)
"""One-word functions that are recognised without their import. Others could be anything."""

DISPLAYS = frozenset(
    {"matplotlib", "pylab", "seaborn", "plotly", "logging", "loguru", "wandb", "pprint", "rich"}
    | {"streamlit", "IPython", "warnings", "missingno"}
)
"""Packages whose calls only show things."""

FRAME_LIBRARIES = frozenset({"numpy", "pandas", "polars", "scipy"})
ROW_KEEPERS = frozenset(
    {"numpy", "pandas", "polars", "scipy", "sklearn", "torch", "torchvision", "keras", "math"}
    | {"statsmodels", "patsy", "xgboost", "lightgbm", "catboost", "cv2", "skimage", "PIL"}
    | {"nltk", "re", "tqdm", "itertools", "datasets", "transformers", "gensim"}
)
"""Packages whose other functions give back the rows they were given."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Functions that numpy and its like share.
BEST_POSITIONS = _names("argmax argmin nanargmax nanargmin")
PAIRWISE_EXTREMES = _names("maximum minimum fmax fmin")
SORTERS = _names("argsort sort")
COMPARISONS = _names("subtract sub equal not_equal eq ne isin in1d")
POSITIONS = _names("where nonzero flatnonzero argwhere")
CONVERTERS = _names("array asarray tensor")
SEEDERS = _names("seed set_random_seed")
LOADERS = ("load", "fetch", "read_")
"""The starts of the names of other functions that load rows."""

# Methods and attributes of frames and arrays.
STATISTICS = _names(
    "mean median mode std var min max sum quantile describe value_counts agg aggregate mad "
    "pivot_table skew kurt ptp"
)
GROUP_STATISTICS = STATISTICS | _names("count size nunique len n_unique first last")
RANKINGS = _names("corr corrwith")
SUMMARIES = _names("unique nunique count any all info pivot melt stack unstack")
UNIFORM_DRAWS = _names("rand random random_sample uniform")
"""Of a generator or a module of random numbers. A comparison of one with a share is a split."""
FANNING_OUT = _names("explode")
"""Methods that give a copy of a row for each item of a list in it."""
COLUMN_OPTIONS = _names("parse_dates index_col usecols names columns")
"""The options of a reader that name columns."""
SEPARATOR_OPTIONS = ("sep", "delimiter", "separator")
HEADER_OPTIONS = _names("names usecols columns header has_header skiprows skip_rows new_columns")
"""The options under which the first line of a file does not list the table's columns."""
WIDENERS = _names("get_dummies")
"""Functions that give a column for each value of a frame's columns of text."""
SUBSETS = _names("truncate between_time at_time xs get_group nth gather_every top_k bottom_k")
"""Methods that give some of the rows, by a rule that is not followed."""
NEGATIONS = _names("invert logical_not bitwise_not")
AFFIXES = _names("add_prefix add_suffix")
SAME_NAMES = _names("tolist to_list copy to_numpy")
FEWER_NAMES = _names("drop difference")
"""Methods of a list of column names."""
NUMBER_TYPES = ("number", "float", "int")
NUMBER_KINDS = _names("f if fi iuf biuf biufc")
OTHER_TYPES = _names("object O category str string datetime datetime64 bool")
RENAMING, PARTITIONING = "alias", "over"
"""Methods of a column expression."""
GROUPINGS = _names("groupby group_by")
ELEMENTWISE = _names("map applymap progress_map map_elements")
SHAPING = _names("reshape view astype to round batch sort sort_values sort_index set_index")
KEEP_COLUMNS = _names(
    "dropna drop_duplicates fillna replace clip fill_null fill_nan drop_nulls collect lazy abs"
)
NO_AXIS_FIRST = _names("quantile agg aggregate pivot_table describe")
"""Statistics whose first argument is not the axis."""
WRITERS = _names(
    "to_csv to_parquet to_pickle to_feather to_excel to_json to_hdf to_sql write_csv write_parquet"
    " to_stata to_orc"
)
SHEET_METHODS = _names("to_excel read_excel to_hdf read_hdf")
"""Their files hold several tables. The second argument, one of `SHEET_OPTIONS`, names one."""
SHEET_OPTIONS = ("sheet_name", "key")
DATA_SUFFIXES = (
    *(".csv", ".tsv", ".gz", ".parquet", ".pq", ".feather", ".arrow", ".ipc", ".orc", ".xlsx"),
    *(".jsonl", ".dta", ".nc", ".npy", ".npz", ".h5", ".pkl", ".pickle", ".joblib", ".skops"),
)
"""Of the files that hold rows or a model."""
ACCESSORS = _names("str dt cat")
LOCATORS = _names("loc iloc ix at iat")
SAME_DATA = _names("values data array real A tensors dataset frame")
DESCRIPTIONS = _names("dtype dtypes ndim name names feature_names target_names classes size")
