"""Settings are values: they name the files that join two stages, and the classes that are used."""

import pytest

IMPORTS = """
import os, sys, json, argparse, pandas as pd
from pathlib import Path
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
"""
PREPARE = """
table = pd.read_csv("raw.csv")
table[["a", "b"]] = StandardScaler().fit_transform(table[["a", "b"]])
table.to_csv("data/{name}.csv")
"""
TRAIN = """
def train(path):
    table = pd.read_csv(path)
    X, X_test, y, y_test = train_test_split(table[["a", "b"]], table["y"], random_state=0)
    print(SVC().fit(X, y).score(X_test, y_test))
"""
YAML = "data:\n  dir: data\n  name: clean.csv\n"
HYDRA = """
import hydra
@hydra.main(config_path="../conf", config_name="main")
def main(cfg):
    train(hydra.utils.to_absolute_path(cfg.data.path))
main()
"""
# Each leads to data/clean.csv.
WAYS = {
    "yaml": (
        "import yaml\nwith open('params.yaml') as f:\n    c = yaml.safe_load(f)['data']\n"
        "train(os.path.join(c['dir'], c.get('name', 'other.csv')))",
        {"params.yaml": YAML},
    ),
    "box beside the script": (
        "import yaml, box\nROOT = Path(__file__).resolve().parents[1]\n"
        "c = box.ConfigBox(yaml.safe_load((ROOT / 'config' / 'c.yml').read_text()))\n"
        "train(ROOT / c.data.dir / c.data.name)",
        {"config/c.yml": YAML},
    ),
    "the only settings file": (
        "import yaml\nc = yaml.safe_load(open(sys.argv[1]))\ntrain(f\"data/{c['data']['name']}\")",
        {"config.yaml": YAML},
    ),
    "toml": (
        "import tomllib\ntrain(tomllib.load(open('run.toml', 'rb'))['data']['path'])",
        {"run.toml": "[data]\npath = 'data/clean.csv'"},
    ),
    "json into a namespace": (
        "from types import SimpleNamespace\n"
        "train(SimpleNamespace(**json.load(open('config.json'))).path)",
        {"config.json": '{"path": "./data/clean.csv"}'},
    ),
    "ini": (
        "import configparser\nc = configparser.ConfigParser()\nc.read('a.ini')\n"
        "train(c['data']['dir'] + os.sep + c.get('data', 'name'))",
        {"a.ini": "[data]\ndir = data\nname = clean.csv"},
    ),
    "attributes set in a loop": (
        "import yaml\nclass C:\n    def __init__(self):\n"
        "        for k, v in yaml.safe_load(open('a.yaml'))['data'].items():\n"
        "            setattr(self, k, v)\ntrain(Path(C().dir, C().name))",
        {"a.yaml": YAML},
    ),
    "dictionary with attributes": (
        "class D(dict):\n    __getattr__ = dict.get\ntrain(D({'path': 'data/clean.csv'}).path)",
        {},
    ),
    "converted by recursion": (
        "import yaml, types\ndef boxed(d):\n    if not isinstance(d, dict):\n        return d\n"
        "    return types.SimpleNamespace(**{k: boxed(v) for k, v in d.items()})\n"
        "c = boxed(yaml.safe_load(open('a.yaml'))).data\ntrain(f'{c.dir}/{c.name}')",
        {"a.yaml": YAML},
    ),
    "pydantic": (
        "import pydantic, yaml\nclass Data(pydantic.BaseModel):\n    name: str\n"
        "    folder: str = pydantic.Field('data')\n    @property\n"
        "    def path(self):\n        return Path(self.folder) / self.name\n"
        "class Top(pydantic.BaseModel):\n    data: Data\n"
        "train(Top.model_validate(yaml.safe_load(open('a.yaml'))).data.path)",
        {"a.yaml": YAML},
    ),
    "argparse": (
        "p = argparse.ArgumentParser()\np.add_argument('-d', '--data-dir', default='data')\n"
        "p.add_argument('--name')\na = vars(p.parse_args())\n"
        "train(os.path.join(a['data_dir'], a['name'] or 'clean.csv'))",
        {},
    ),
    "argparse under dvc": (
        "p = argparse.ArgumentParser()\np.add_argument('--table', default='raw.csv')\n"
        "train(p.parse_args().table)",
        {
            "dvc.yaml": "stages:\n  t:\n    cmd: python src/train.py --table data/${data.name}",
            "params.yaml": YAML,
        },
    ),
    "sys.argv under dvc": (
        "train(sys.argv[1])",
        {"dvc.yaml": "stages:\n  t:\n    cmd: python -m src.train data/clean.csv > log"},
    ),
    "click under make": (
        "import click\n@click.command()\n@click.argument('folder')\n@click.argument('out')\n"
        "@click.option('--name', default='clean')\ndef main(folder, out, name):\n"
        "    train(Path(folder, name).with_suffix('.csv'))\nmain()",
        {"Makefile": "model:\n\t$(PYTHON) src/train.py data models\n"},
    ),
    "typer": (
        "import typer\ndef main(path=typer.Option('data/clean.csv')):\n    train(path)\n"
        "typer.run(main)",
        {},
    ),
    "absl": (
        "from absl import app, flags\nflags.DEFINE_string('path', 'data/clean.csv', '')\n"
        "app.run(lambda argv: train(flags.FLAGS.path))",
        {},
    ),
    "environment": ("train(os.environ.get('DATA', 'data') + '/clean.csv')", {}),
    "hydra": (
        HYDRA,
        {
            "conf/main.yaml": "defaults:\n  - data: small\n  - _self_\ntop: data",
            "conf/data/small.yaml": "name: clean\npath: ${top}/${.name}.csv",
        },
    ),
    "hydra with a global package": (
        HYDRA,
        {
            "conf/main.yaml": "defaults:\n  - site: home",
            "conf/site/home.yaml": "# @package _global_\ndata: {path: data/clean.csv}",
        },
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_path_from_settings_joins_two_stages(way, project):
    code, settings = WAYS[way]
    files = {"src/train.py": IMPORTS + TRAIN + code, **settings}
    prepare = IMPORTS + PREPARE
    assert project({**files, "src/prep.py": prepare.format(name="clean")}) == ["prep.py TUN101"]
    assert project({"src/prep.py": prepare.format(name="plots")}) == []


SWITCHED = """
import yaml
table = pd.read_csv("raw.csv")
if yaml.safe_load(open("params.yaml"))["scale"]:
    table = StandardScaler().fit_transform(table)
X, X_test = train_test_split(table, random_state=0)
print(SVC().fit(X, y).score(X_test, y_test))
"""


def test_editing_a_settings_file_invalidates_the_cache(project, tmp_path):
    cache = tmp_path / ".tuneaudit_cache"
    files = {"a.py": IMPORTS + SWITCHED, "params.yaml": "scale: false\ntoken: hunter2"}
    assert project(files, cache=cache) == []
    assert project({"params.yaml": "scale: true\ntoken: hunter2"}, cache=cache) == ["a.py TUN101"]
    assert not any("hunter2" in file.read_text() for file in cache.iterdir())


def test_a_flag_that_is_off_by_default_is_still_followed(codes):
    flag = "p = argparse.ArgumentParser()\np.add_argument('--scale', action='store_true')\n"
    program = SWITCHED.replace(
        'yaml.safe_load(open("params.yaml"))["scale"]', "p.parse_args().scale"
    )
    assert codes(IMPORTS + flag + program) == ["TUN101"]


DOUBLING = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DOUBLING, "20,000 values"),
        ("scale: &loop [*loop]", "refers to itself"),
        ("scale: " + "[" * 200, "nests deeper"),
        ("scale: '" + "x" * 600_000 + "'", "500 kB"),
        ("a: 1\n\tscale: secret", "is malformed at line 2"),
    ],
    ids=["aliases", "recursive", "deep", "large", "malformed"],
)
def test_a_settings_file_past_a_limit_is_refused_and_decides_nothing(text, cause, project):
    found = project({"a.py": IMPORTS + SWITCHED, "params.yaml": text})
    assert found == ["a.py TUN001", "a.py TUN101"]
    assert cause in next(f.message for f in project.findings if f.code == "TUN001")


def test_a_tag_runs_nothing(project, tmp_path):
    text = f"scale: !!python/object/apply:os.mkdir ['{tmp_path / 'made'}']"
    assert project({"a.py": IMPORTS + SWITCHED, "params.yaml": text}) == ["a.py TUN101"]
    assert not (tmp_path / "made").exists()


def test_circular_references_are_unknown(project):
    settings = {"conf/main.yaml": "defaults: [main]\ndata: {path: '${a}${a}'}\na: x${data.path}"}
    assert project({"src/train.py": IMPORTS + TRAIN + HYDRA, **settings}) == []


STEPS = """
from sklearn.preprocessing import StandardScaler
REGISTRY = {}
def register(cls):
    REGISTRY[cls.__name__] = cls
    return cls
@register
class Plain:
    def apply(self, rows):
        return rows
@register
class Scaled:
    def apply(self, rows):
        return SCALED
"""
USE = """
X = step.apply(pd.read_csv("raw.csv"))
X, X_test, y, y_test = train_test_split(X, y, random_state=0)
print(SVC().fit(X, y).score(X_test, y_test))
"""
CHOICES = {
    "getattr": "from lib import steps\nstep = getattr(steps, sys.argv[1])()",
    "registry": "from lib.steps import REGISTRY\nstep = REGISTRY[sys.argv[1]]()",
    "registry with a default": "from lib.steps import REGISTRY\n"
    "step = REGISTRY[os.getenv('STEP', 'Plain')]()",
    "importlib": "import importlib\nstep = importlib.import_module(f'lib.{sys.argv[1]}').Scaled()",
    "globals": "from lib.steps import *\nstep = globals()['Scaled']()",
    "branch": "from lib.steps import *\nstep = Plain() if sys.argv[1] == 'plain' else Scaled()",
    "sys.path": "sys.path.append(os.path.join(os.path.dirname(__file__), '..', 'lib'))\n"
    "from steps import Scaled\nstep = Scaled()",
    "_target_": "import hydra, omegaconf\n"
    "step = hydra.utils.instantiate(omegaconf.OmegaConf.load('a.yaml').step)",
}


@pytest.mark.parametrize("choice", CHOICES)
def test_a_class_that_is_chosen_by_name_is_followed(choice, project):
    files = {"bin/run.py": IMPORTS + CHOICES[choice] + USE}
    files["a.yaml"] = "step: {_target_: lib.steps.Scaled}"
    leaky = STEPS.replace("SCALED", "StandardScaler().fit_transform(rows)")
    assert project({**files, "lib/steps.py": leaky}) == ["steps.py TUN101"]
    assert project({"lib/steps.py": STEPS.replace("SCALED", "rows / 255")}) == []
