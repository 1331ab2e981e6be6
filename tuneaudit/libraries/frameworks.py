"""Libraries for settings and for wiring stages together, and the words that give them away."""

from tuneaudit.libraries import arrays

_BOXES = ("addict", "attrdict", "box", "dotmap", "easydict", "ml_collections", "munch", "yacs")
ADAPTERS = {
    **{name: name for name in ("absl", "argparse", "click", "dvc", "fire", "hydra", "typer")},
    **{name: name for name in ("airflow", "dagster", "kedro", "metaflow", "mlflow")},
    **{
        name: name
        for name in (
            "boto3",
            "duckdb",
            "h5py",
            "neuro_mf",
            "prefect",
            "pycaret",
            "redis",
            "streamlit",
            "wandb",
            "zenml",
        )
    },
    **dict.fromkeys(_BOXES, "boxes"),
    **dict.fromkeys(("configparser", "json", "toml", "tomli", "tomllib"), "formats"),
    **dict.fromkeys(("oyaml", "ruamel", "yaml"), "formats"),
    **dict.fromkeys(
        ("dacite", "marshmallow_dataclass", "pydantic", "pydantic_settings"), "schemas"
    ),
    **dict.fromkeys(("from_root", "pyprojroot", "pyrootutils", "rootutils"), "roots"),
    "configargparse": "argparse",
    "omegaconf": "hydra",
    "tqdm": "tqdm",
}
"""For each package, its module in `static/python/adapters`."""

PROGRESS_BARS = ("tqdm",)
"""Functions that give the items of their first argument."""

_HAND_OVER = ("kedro", "dagster", "search_runs")
INDIRECT_WORDS = ("sys.path.", "import_module", "__import__", "instantiate(", *_HAND_OVER)
"""A file with one of these may reach code that its imports do not show."""

READING_WORDS = ("read", "load", "scan_", "fetch", "duckdb", "execute", "spark", *_HAND_OVER)
"""Without one of these a program reads nothing that another has saved."""

PROGRAM_WORDS = ("__main__", "kedro")
"""A file with one of these can be started by itself, even if others import it."""

SETTINGS_WORDS = (
    *("yaml", "toml", "json.load", "configparser", "hydra", "OmegaConf", "dvc"),
    *("argv", "argparse", "click", "typer", "kedro"),
)
"""A program with one of these may take its paths from outside its code."""

PYTHON_MAGICS = frozenset(
    {"time", "timeit", "capture", "prun", "debug", "memit", "px", "snakeviz", "pyspark", "local"}
)
"""Magics, of IPython and of other notebook systems, that run the Python they are given."""

DVC_STAGES, DVC_PARAMETERS = "dvc.yaml", "params.yaml"

DATASET = "dataset:"
"""Starts the path of a value that a framework passes between stages by name."""

_WIRING = (
    "node(",
    "Node(",
    "asset",
    "log_m",
    "h5py",
    "redis",
    "put_object",
    "Artifact(",
    "log_artifact",
    " AS SELECT",
    "INSERT INTO",
    "COPY ",
    ".write.",
    "to_gbq",
)
SAVING_VERBS = ("save", "dump", "write_", "upload", "export_", "sink_")
LOADING_VERBS = ("load", "read", "fetch")
COPYING_VERBS = ("upload", "download", "copy")
QUERYING_VERBS = ("execute", "query", "sql", "read")
WRAPPING_VERBS = ("cache", "memoize", "retry", "timed")
"""In the name of a function that is not known, these say what it does with its arguments."""
LOCATING_WORDS = ("path", "open", "download", "url")
"""A name that ends with one of these gives a file, or its place, for its name."""
FORMAT_METHODS, WRITER_ATTRIBUTE = ("csv", "parquet", "orc"), "write"
"""Of Spark's `spark.read.csv(path)` and `frame.write.csv(path)`."""
WRITER_OPTIONS = ("mode", "format", "option", "options", "partitionBy")
TABLE_READERS, TABLE_WRITERS = ("table", "read_gbq"), ("saveAsTable", "to_gbq", "write_database")
SAVING_WORDS = (*arrays.WRITERS, *SAVING_VERBS, "Checkpoint", "shutil.", *_WIRING)
SAVED_BY = {
    ".csv": ("_csv", "savetxt", "shutil.", "node(", "Node("),
    ".parquet": ("_parquet", "write_table", "shutil.", "node(", "Node("),
    ".json": ("dump", "_json", "save_model"),
    ".txt": ("_csv", "savetxt", "save_model"),
    ".npy": ("save",),
    ".npz": ("save",),
}
"""The words without which no file of a type is written. Any of `SAVING_WORDS` may write others."""
