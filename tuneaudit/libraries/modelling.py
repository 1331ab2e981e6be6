"""scikit-learn, and the libraries that follow its conventions."""

from collections.abc import Iterable

CALLS = {
    "sklearn.model_selection": {
        "split": "train_test_split",
        "splitter (test_fold: groups)": "PredefinedSplit",
        "splitter rows (n_splits=5)": "KFold StratifiedKFold",
        "splitter rows forward (n_splits=5)": "TimeSeriesSplit",
        "splitter rows (*)": "LeaveOneOut LeavePOut",
        "splitter rows shuffles (n_splits=10)": "ShuffleSplit StratifiedShuffleSplit",
        "splitter rows shuffles (*, n_splits=5, n_repeats=10)": "RepeatedKFold "
        "RepeatedStratifiedKFold",
        "splitter groups (n_splits=5)": "GroupKFold StratifiedGroupKFold GroupShuffleSplit",
        "splitter groups (*)": "LeaveOneGroupOut LeavePGroupsOut",
        "cross-validate": "cross_val_score cross_validate learning_curve permutation_test_score",
        "cross-validate predicts": "cross_val_predict",
        "model adjusts (estimator: model, *, cv)": "TunedThresholdClassifierCV",
        "cross-validate sweeps": "validation_curve",
    },
    "sklearn.preprocessing": {
        "transformer same-columns": "StandardScaler MinMaxScaler MaxAbsScaler RobustScaler "
        "PowerTransformer QuantileTransformer",
        "transformer": "KBinsDiscretizer SplineTransformer KernelCenterer",
        "transformer target": "TargetEncoder",
        "lookup": "LabelEncoder OneHotEncoder OrdinalEncoder LabelBinarizer MultiLabelBinarizer",
        "stateless": "Normalizer PolynomialFeatures FunctionTransformer Binarizer",
        "learn; unless axis=1; like sklearn.preprocessing.StandardScaler": "scale",
        "learn; unless axis=1; like sklearn.preprocessing.MinMaxScaler": "minmax_scale",
        "learn; unless axis=1; like sklearn.preprocessing.MaxAbsScaler": "maxabs_scale",
        "learn; unless axis=1; like sklearn.preprocessing.RobustScaler": "robust_scale",
        "learn; like sklearn.preprocessing.PowerTransformer": "power_transform",
        "learn; unless axis=1; like sklearn.preprocessing.QuantileTransformer": (
            "quantile_transform"
        ),
        "learn (X, norm, *, axis=1); unless axis=1": "normalize",
    },
    "sklearn.impute": {
        "transformer same-columns; unless strategy='constant'": "SimpleImputer",
        "transformer same-columns": "KNNImputer IterativeImputer",
        "stateless": "MissingIndicator",
    },
    "sklearn.decomposition": {
        "transformer": "PCA IncrementalPCA KernelPCA SparsePCA TruncatedSVD NMF FastICA "
        "FactorAnalysis LatentDirichletAllocation DictionaryLearning",
    },
    "sklearn.manifold": {
        "transformer": "Isomap LocallyLinearEmbedding",
        "transformer fit-only": "TSNE MDS SpectralEmbedding",
    },
    "sklearn.cluster": {
        "transformer clusters": "KMeans MiniBatchKMeans BisectingKMeans Birch FeatureAgglomeration",
        "transformer clusters fit-only": "DBSCAN HDBSCAN OPTICS AgglomerativeClustering MeanShift "
        "SpectralClustering AffinityPropagation",
    },
    "sklearn.mixture": {"transformer clusters fit-only": "GaussianMixture BayesianGaussianMixture"},
    "sklearn.feature_selection": {
        "transformer": "VarianceThreshold",
        "transformer target; unless k='all'": "SelectKBest",
        "transformer target": "SelectPercentile SelectFpr SelectFdr SelectFwe RFE "
        "RFECV SelectFromModel SequentialFeatureSelector GenericUnivariateSelect",
        "rank": "chi2 f_classif f_regression r_regression mutual_info_classif "
        "mutual_info_regression",
    },
    "sklearn.feature_extraction": {"lookup": "DictVectorizer", "stateless": "FeatureHasher"},
    "sklearn.feature_extraction.text": {
        "transformer; unless vocabulary": "CountVectorizer",
        "transformer": "TfidfVectorizer",
        "transformer same-columns; unless use_idf=False": "TfidfTransformer",
        "stateless": "HashingVectorizer",
    },
    "sklearn.kernel_approximation": {
        "transformer": "Nystroem",
        "stateless": "RBFSampler AdditiveChi2Sampler SkewedChi2Sampler",
    },
    "sklearn.random_projection": {"stateless": "GaussianRandomProjection SparseRandomProjection"},
    "sklearn.inspection": {"rank": "permutation_importance"},
    "sklearn.pipeline": {
        "pipeline": "Pipeline",
        "pipeline unnamed": "make_pipeline",
        "union": "FeatureUnion",
        "union unnamed": "make_union",
    },
    "sklearn.compose": {"union": "ColumnTransformer", "union unnamed": "make_column_transformer"},
    "sklearn.base": {"clone unfitted (estimator: data)": "clone"},
    "sklearn.frozen": {"clone frozen (estimator: data)": "FrozenEstimator"},
    "sklearn.calibration": {"model adjusts (estimator: model, *, cv)": "CalibratedClassifierCV"},
    "sklearn.utils": {"resample": "resample", "keep shuffles": "shuffle"},
    "sklearn.ensemble": {
        "model; trains histogram": "HistGradientBoostingClassifier HistGradientBoostingRegressor",
    },
    "sklearn.dummy": {"model dummy": "DummyClassifier DummyRegressor"},
    "sklearn.svm": {"model": "SVC SVR LinearSVC LinearSVR NuSVC NuSVR"},
    "sklearn.linear_model": {"model": "Ridge Lasso ElasticNet Perceptron RidgeCV LassoCV"},
    "sklearn.metrics": {
        "metric": "accuracy_score balanced_accuracy_score f1_score precision_score recall_score "
        "roc_auc_score average_precision_score log_loss r2_score mean_squared_error "
        "mean_absolute_error root_mean_squared_error classification_report confusion_matrix "
        "matthews_corrcoef",
        "metric curve": "roc_curve precision_recall_curve det_curve",
        "object": "make_scorer",
        "combine": "euclidean_distances pairwise_distances pairwise_kernels",
    },
    "imblearn.pipeline": {"pipeline": "Pipeline", "pipeline unnamed": "make_pipeline"},
    "imblearn.over_sampling": {
        "sampler": "SMOTE SMOTENC SMOTEN ADASYN BorderlineSMOTE KMeansSMOTE SVMSMOTE "
        "RandomOverSampler",
    },
    "imblearn.combine": {"sampler": "SMOTEENN SMOTETomek"},
    "imblearn.under_sampling": {"sampler under": "RandomUnderSampler NearMiss TomekLinks"},
    "category_encoders": {
        "transformer target": "TargetEncoder CatBoostEncoder LeaveOneOutEncoder WOEEncoder "
        "JamesSteinEncoder MEstimateEncoder GLMMEncoder QuantileEncoder",
        "transformer": "CountEncoder",
        "lookup": "BinaryEncoder BaseNEncoder HelmertEncoder SumEncoder PolynomialEncoder "
        "BackwardDifferenceEncoder",
        "stateless": "HashingEncoder",
    },
    "feature_engine.encoding": {"transformer target": "MeanEncoder WoEEncoder DecisionTreeEncoder"},
    "feature_engine.imputation": {
        "stateless": "ArbitraryNumberImputer AddMissingIndicator",
        "transformer same-columns": "MeanMedianImputer",
        "transformer same-columns (imputation_method='missing'); "
        "unless imputation_method='missing'": "CategoricalImputer",
    },
    "feature_engine.selection": {"stateless": "DropFeatures"},
    "feature_engine.transformation": {"stateless": "LogTransformer ReciprocalTransformer"},
    "pyspark.ml.feature": {"lookup": "StringIndexer", "stateless": "VectorAssembler"},
    "h2o": {"keep": "H2OFrame", "load": "import_file"},
    "pytorch_tabnet.tab_model": {"model; trains tabnet": "TabNetClassifier TabNetRegressor"},
    "boruta": {"transformer target": "BorutaPy"},
    "umap": {"transformer": "UMAP"},
    "gensim.models": {"learn embedding (sentences|documents: data)": "Word2Vec FastText Doc2Vec"},
    "statsmodels.api": {"model given": "OLS WLS GLS GLM Logit Probit MNLogit Poisson RLM"},
    "statsmodels.formula.api": {"model given": "ols wls glm logit probit poisson"},
    "statsmodels.tsa.api": {
        "model given": "ARIMA SARIMAX AutoReg VAR ExponentialSmoothing SimpleExpSmoothing Holt",
    },
    "statsmodels.stats.outliers_influence": {"rank": "variance_inflation_factor"},
}

FAMILIES = {
    "sklearn.metrics.pairwise.": (None, None),
    "sklearn.metrics.": ("metric", "metric"),
    "sklearn.datasets.": (None, "load bundled"),
    "sklearn.linear_model.": ("model", None),
    "sklearn.naive_bayes.": ("model", None),
    "imblearn.under_sampling.": ("sampler under", None),
    "imblearn.over_sampling.": ("sampler", None),
    "h2o.estimators.": ("model", None),
    "pyspark.ml.classification.": ("model appends", None),
    "pyspark.ml.regression.": ("model appends", None),
    "pyspark.ml.evaluation.": ("metric", None),
    "category_encoders.": ("transformer", None),
    "feature_engine.": ("transformer", None),
    **dict.fromkeys(("skfeature.function.", "mrmr.", "pymrmr."), (None, "rank")),
    "torchvision.datasets.": ("load", None),
    "torchvision.models.": ("model network", "model network"),
    "torch.optim.": ("optimizer", None),
    "torchmetrics.": ("metric", "metric"),
    "keras.metrics.": ("metric", "metric"),
    "keras.losses.": ("metric", "metric"),
    "keras.applications.": ("model network; trains keras", None),
    "torch_geometric.datasets.": ("load", None),
    "torch_geometric.nn.models.": ("model network", None),
    "torchaudio.datasets.": ("load", None),
    "torchtext.datasets.": ("load", None),
    "dgl.data.": ("load", None),
    "segmentation_models_pytorch.": ("model network", None),
}
"""For the rest of a module: what its classes do, and what its functions do."""

ENDINGS = {
    "Classifier": "model",
    "Regressor": "model",
    "Regression": "model",
    "NB": "model",
    "Scaler": "transformer same-columns",
    "Imputer": "transformer same-columns",
    "Vectorizer": "transformer",
    "KFold": "splitter",
    "SearchCV": "search",
    "Loss": "metric",
    "Dataset": "keep",
}
"""What a class from an unknown library does, by the end of its name."""

RESCALERS = ("Scaler", "PowerTransformer", "QuantileTransformer", "scale", "zscore")
"""The ends of the names of steps that change only the scale of their columns."""

SEEDS = frozenset({"random_state", "seed", "random_seed"})
NOT_SETTINGS = SEEDS | {"verbose", "verbosity", "n_jobs", "name", "callbacks", "device", "cv"}
"""Arguments that do not make one model differ from another."""

CHOSEN_SETTINGS = frozenset({"alpha_", "l1_ratio_", "C_"})
WEIGHTS = frozenset(
    {"feature_importances_", "coef_", "pvalues", "tvalues", "feature_importance"}
    | {"get_feature_importance", "get_score", "get_fscore"}
)
"""What a fitted model says about its features."""

# Methods of estimators.
FITS = frozenset({"fit", "partial_fit", "fit_generator", "fit_on_texts", "adapt", "train_on_batch"})
TRANSFORMS = frozenset({"transform", "texts_to_sequences", "texts_to_matrix"})
PREDICTS = frozenset(
    {"predict", "predict_proba", "predict_log_proba", "decision_function", "predict_classes"}
    | {
        "predict_generator",
        "forecast",
        "get_forecast",
        "staged_predict",
        "staged_predict_proba",
        "predict_on_batch",
    }
)
SCORES = frozenset({"score", "evaluate", "evaluate_generator", "model_performance"})
VOCABULARY_FITS = frozenset({"build_vocab"})
"""These fit a step that the data sets which they are given then apply by themselves."""
PARTIAL_FITS = frozenset({"partial_fit", "train_on_batch"})
RESAMPLES = frozenset({"fit_resample", "fit_sample"})


_REGRESSORS = ("Regressor", "LinearRegression", "SVR", "OLS", "Ridge", "Lasso", "ElasticNet")


def is_regressor(kind: str) -> bool:
    """Whether a model of this class takes only numbers as labels."""
    return kind.removesuffix("CV").endswith(_REGRESSORS)


def task_settings(texts: Iterable[str | None]) -> frozenset[str]:
    """The settings that say what is predicted, for a model with these texts among its settings."""
    by_quantile = any("quantile" in text.lower() for text in texts if text)
    return frozenset({"quantile", "quantile_alpha", *(["alpha"] if by_quantile else [])})
