"""What the fixes must know beyond a call's entry. Whatever is not listed here is left unfixed."""

from typing import NamedTuple


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SPLIT = "sklearn.model_selection.train_test_split"
SPLITS = _names(f"{SPLIT} sklearn.cross_validation.train_test_split train_test_split")
"""With its former module, and as it is called after a star import."""
PIPELINE, MAKE_PIPELINE = "sklearn.pipeline.Pipeline", "sklearn.pipeline.make_pipeline"

# Steps.
STEP_PACKAGES = _names("sklearn imblearn")
MODEL_PACKAGES = STEP_PACKAGES | _names("xgboost lightgbm catboost")
"""Their estimators can be cloned and put in a pipeline."""

STEPS = {
    name: variable
    for variable, names in {
        "scaler": "StandardScaler MinMaxScaler MaxAbsScaler RobustScaler PowerTransformer "
        "QuantileTransformer Normalizer",
        "imputer": "SimpleImputer KNNImputer IterativeImputer",
        "reducer": "PCA KernelPCA TruncatedSVD FastICA FactorAnalysis NMF",
        "selector": "SelectKBest SelectPercentile RFE RFECV SelectFromModel VarianceThreshold",
        "vectorizer": "CountVectorizer TfidfVectorizer",
        "tfidf": "TfidfTransformer",
        "encoder": "TargetEncoder OneHotEncoder OrdinalEncoder",
        "preprocessor": "Pipeline make_pipeline ColumnTransformer make_column_transformer "
        "FeatureUnion make_union PolynomialFeatures",
        "sampler": "SMOTE SMOTENC SMOTEN BorderlineSMOTE RandomOverSampler SMOTEENN SMOTETomek",
    }.items()
    for name in names.split()
}
"""The classes that still work when fitted on fewer rows, each with a name for a variable."""

WIDTH_SETTING = "n_components"
"""A whole number here sets how many columns a reducer gives."""
TAKE_ITERATORS = _names("CountVectorizer TfidfVectorizer")
BOUNDED = _names("MinMaxScaler MaxAbsScaler")
"""Their results stay within a range only for the rows that they were fitted on."""
NEED_A_RANGE = _names(
    "MultinomialNB ComplementNB CategoricalNB NMF LatentDirichletAllocation PowerTransformer "
    "FunctionTransformer AdditiveChi2Sampler SkewedChi2Sampler PoissonRegressor GammaRegressor "
    "TweedieRegressor chi2 mean_squared_log_error root_mean_squared_log_error astype map applymap"
)
CROSS_FITTED = _names("TargetEncoder")
"""For these, `fit_transform` is not `fit` and then `transform`."""
MAY_DRAW = _names(
    "QuantileTransformer IterativeImputer PCA KernelPCA TruncatedSVD FastICA FactorAnalysis NMF "
    "RFE RFECV SelectFromModel TargetEncoder mutual_info_classif mutual_info_regression"
)
"""Without a seed of their own, they may advance the global generator."""
UNSEEN_CATEGORIES = {"OneHotEncoder": "handle_unknown", "OrdinalEncoder": "handle_unknown"}
"""The setting without which a step fails on a category that it was not fitted on."""
UNSAFE_SETTINGS = _names("copy prefit memory add_indicator input")
SAMPLE_COUNTS = "sampling_strategy"
OUTPUT_SETTERS = _names("set_output set_config config_context")
SHAPELESS_SETTINGS = _names("hidden_layer_sizes class_weight estimators")
"""A model's settings that are collections, yet say nothing about its columns."""
SHAPELESS_ATTRIBUTES = _names(
    "best_score_ best_params_ best_estimator_ best_index_ cv_results_ classes_ n_features_ "
    "n_components_ oob_score_ n_iter_"
)
"""What a fitted estimator knows that is not listed by column."""

# Cross-validation. Other options may hand the model, or something of its rows, to other code.
CROSS_VALIDATORS = _names(
    "cross_val_score cross_validate cross_val_predict GridSearchCV RandomizedSearchCV"
)
FOLD_OPTIONS = _names(
    "estimator X y groups cv scoring method n_jobs verbose pre_dispatch error_score refit "
    "return_train_score param_grid param_distributions n_iter random_state"
)
SEARCH_SCORES = _names("best_score_ best_index_ n_splits_ refit_time_ classes_")
"""What a search has that is the same for a pipeline."""
PREDICTS = _names("predict predict_proba predict_log_proba decision_function score")

# Tables.
KEEP_ROWS = _names(
    "copy astype fillna replace map applymap rename assign clip round abs select_dtypes "
    "reset_index set_index interpolate ffill bfill mask where to_frame to_numpy toarray"
)
"""Methods whose result has the rows of the table, in their order. So has a `drop` of columns."""
KEEP_ROWS_FUNCTIONS = _names(
    "pandas.DataFrame pandas.Series pandas.get_dummies pandas.to_numeric numpy.array numpy.asarray"
)
KEEP_TYPE = KEEP_ROWS | _names(
    "drop dropna drop_duplicates sort_values sort_index sample query head merge join reshape ravel "
    "mean median std"
)
"""Methods that give pandas objects for pandas objects, and arrays for arrays, `TO_ARRAY` aside."""
TO_ARRAY = _names("values to_numpy toarray")
MAKE_ARRAYS = _names(
    "numpy.array numpy.asarray numpy.loadtxt numpy.genfromtxt numpy.column_stack numpy.hstack "
    "numpy.vstack numpy.concatenate"
)
RANDOM = "numpy.random."
MAKE_FRAMES = KEEP_ROWS_FUNCTIONS - MAKE_ARRAYS | _names(
    "pandas.read_csv pandas.read_table pandas.read_excel pandas.read_parquet pandas.read_json "
    "pandas.read_feather pandas.read_sql pandas.concat pandas.merge seaborn.load_dataset"
)
BUNDLED = ("sklearn.datasets.load_", "sklearn.datasets.make_", "sklearn.datasets.fetch_california")
"""They give arrays, or with `as_frame=True` pandas objects."""
BUNDLED_PARTS = _names("data target frame")
NOT_COLUMNS = _names("T index columns shape dtypes dtype size ndim str dt cat array plot")
LAYOUT = _names("shape columns index dtypes dtype ndim size isna isnull notna notnull isnan len")
"""They tell nothing about the values in a table."""
SHOW = _names("head tail describe info value_counts mean std min max sum plot hist to_csv")
"""Methods that work on a table whatever its size and values are."""

IN_PLACE_OPTIONS = {"inplace": False, "copy": True, "out": None}
"""With any other value than this, a call may change its table in place."""
CHANGE_VALUES = _names(
    "append extend insert pop remove update clear fill put place putmask copyto fill_diagonal "
    "set_params setattr"
)
CHANGE_ROWS = _names("sort reverse resize shuffle partition")
"""They work in place, unless their result is used."""

# Statistics.
STATISTICS = _names("mean median mode std var quantile percentile nanmean nanmedian nanstd")
"""Not the extremes: code may rely on no value lying beyond them."""
TAKE_A_STATISTIC = _names("fillna replace clip where mask nan_to_num")
KEEP_A_STATISTIC = _names("round int float")

# Arguments.
SEED = "random_state"
TAKE_A_SEED = _names(
    "train_test_split ShuffleSplit StratifiedShuffleSplit GroupShuffleSplit RandomizedSearchCV "
    "HalvingRandomSearchCV BayesSearchCV HyperbandSearchCV OptunaSearchCV gp_minimize "
    "forest_minimize gbrt_minimize dummy_minimize"
)


class LogForm(NamedTuple):
    """How a call that draws on a linear scale is made to draw on a log scale."""

    parameters: str
    """Those that it may be given, in order. The bounds are `low` and `high`, or `scale`."""
    function: str = ""
    """What to call instead, from the same module or object."""
    option: tuple[str, object] | None = None
    exponents: bool = False
    """Whether the bounds are then given as their natural logarithms."""


LOG_FORMS = {
    "suggest_float": LogForm("name low high log", option=("log", True)),
    "suggest_uniform": LogForm("name low high", "suggest_float", ("log", True)),
    "skopt.space.Real": LogForm("low high prior name", option=("prior", "log-uniform")),
    "scipy.stats.uniform": LogForm("loc scale", "loguniform"),
    "hyperopt.hp.uniform": LogForm("label low high", "loguniform", exponents=True),
    "numpy.linspace": LogForm("start stop num endpoint", "geomspace"),
}
"""By dotted name, or for a method by its name alone."""
