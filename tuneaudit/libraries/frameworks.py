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
            "h5py",
            "neuro_mf",
            "prefect",
            "pycaret",
            "redis",
            "streamlit",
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
}
"""For each package, its module in `static/python/adapters`."""

INDIRECT_WORDS = (
    *("sys.path.", "import_module", "__import__", "instantiate("),
    *("kedro", "dagster", "search_runs"),
)
"""A file with one of these may reach code that its imports do not show."""

SETTINGS_WORDS = (
    *("yaml", "toml", "json.load", "configparser", "hydra", "OmegaConf", "dvc"),
    *("argv", "argparse", "click", "typer", "kedro"),
)
"""A program with one of these may take its paths from outside its code."""

PYTHON_MAGICS = frozenset({"pyspark", "local"})
"""Cell magics of other notebook systems whose body is Python."""

DATASET = "dataset:"
"""Starts the path of a value that a framework passes between stages by name."""

_WIRING = (
    "node(",
    "Node(",
    "asset",
    "log_m",
    "h5py",
    "write_table",
    "redis",
    "upload_file",
    "put_object",
)
SAVING_WORDS = (*arrays.WRITERS, "save", "dump", "Checkpoint", "shutil.", *_WIRING)
SAVED_BY = {
    ".csv": ("_csv", "savetxt", "shutil.", "node(", "Node("),
    ".parquet": ("_parquet", "write_table", "shutil.", "node(", "Node("),
    ".json": ("dump", "_json", "save_model"),
    ".txt": ("_csv", "savetxt", "save_model"),
    ".npy": ("save",),
    ".npz": ("save",),
}
"""The words without which no file of a type is written. Any of `SAVING_WORDS` may write others."""
