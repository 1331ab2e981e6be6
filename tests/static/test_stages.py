"""Stages that talk through files, or through a framework, are one workflow."""

import pytest

STEPS = """
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
def load():
    return pd.read_csv("raw.csv")
def clean(table):
    table["a"] = CLEANED
    return table
def cut(table):
    return train_test_split(table, random_state=0)
def fit(train):
    return SVC().fit(train[["a"]], train["y"])
def judge(model, test):
    print(model.score(test[["a"]], test["y"]))
"""
LEAKY = STEPS.replace("CLEANED", "StandardScaler().fit_transform(table[['a']])")
HONEST = STEPS.replace("CLEANED", "table['a'] / 100")
HEAD = "import os, shutil, pickle, joblib, numpy as np, pandas as pd\nfrom steps import *\n"
REST = "train, test = cut({})\njudge(fit(train), test)\n"
KEDRO = "from kedro.pipeline import node, pipeline\nfrom steps import *\n"

PIPELINES = {
    "four scripts": {
        "a.py": HEAD + "clean(load()).to_parquet('out/clean.parquet')",
        "b.py": HEAD + "train, test = cut(pd.read_parquet('out/clean.parquet'))\n"
        "for name, part in {'train': train, 'test': test}.items():\n"
        "    part.to_csv(f'out/{name}.csv')",
        "c.py": HEAD + "joblib.dump(fit(pd.read_csv('out/train.csv')), 'model.pkl')",
        "d.py": HEAD + "judge(joblib.load('model.pkl'), pd.read_csv('./out/test.csv'))",
    },
    "helpers and constants": {
        "names.py": "import os, time\nRUN = os.path.join('runs', time.strftime('%H'))\n"
        "TABLE = os.path.join(RUN, 'clean', 'table.pkl')",
        "disk.py": "import pickle\ndef keep(path, value):\n    try:\n"
        "        with open(path, 'wb') as f:\n            pickle.dump(value, f)\n"
        "    except Exception as e:\n        raise RuntimeError from e\n"
        "def get(path):\n    return pickle.load(open(path, 'rb'))",
        "a.py": HEAD + "import names, disk\ndisk.keep(names.TABLE, clean(load()))",
        "b.py": HEAD + "import names, disk\n" + REST.format("disk.get(names.TABLE)"),
    },
    "from another folder": {
        "a.py": HEAD + "clean(load()).to_csv('C:/Users/me/study/data/clean.csv')",
        "more/b.py": HEAD + REST.format("pd.read_csv('../data/clean.csv')"),
    },
    "a copied file": {
        "a.py": HEAD + "clean(load()).to_csv('tmp.csv')\nshutil.copy('tmp.csv', 'clean.csv')",
        "b.py": HEAD + REST.format("pd.read_csv('clean.csv')"),
    },
    "commands of one file": {
        "a.py": HEAD + "def prepare():\n    clean(load()).to_csv('clean.csv')\n"
        "def train():\n    a, b = cut(pd.read_csv('clean.csv'))\n    judge(fit(a), b)",
    },
    "mlflow": {
        "a.py": HEAD + "import mlflow\ntrain, test = cut(clean(load()))\n"
        "test.to_csv('test.csv')\nmlflow.sklearn.log_model(fit(train), 'model')",
        "b.py": HEAD + "import mlflow\n"
        "judge(mlflow.pyfunc.load_model('models:/m/1'), pd.read_csv('test.csv'))",
    },
    "kedro": {
        "conf/base/catalog.yml": "raw: {type: pandas.CSVDataset, filepath: raw.csv}",
        "src/one/pipeline.py": KEDRO + "def create_pipeline():\n"
        "    return pipeline([node(clean, 'raw', 'table@pandas')])",
        "src/two/pipeline.py": KEDRO + "def create_pipeline():\n    steps = pipeline([\n"
        "        node(judge, {'model': 'model', 'test': 'test'}, None),\n"
        "        node(func=cut, inputs='rows', outputs=['train', 'test']),\n"
        "        node(fit, ['train'], 'model')])\n"
        "    return pipeline(steps, namespace='svc', inputs={'rows': 'table'})",
    },
    "dagster assets": {
        "a.py": HEAD + "from dagster import asset\n@asset\ndef table():\n    return clean(load())",
        "b.py": HEAD + "import dagster as dg\n@dg.asset\ndef score(context, model, test):\n"
        "    judge(model, test)\n@dg.asset(ins={'rows': dg.AssetIn('train')})\n"
        "def model(rows):\n    return dg.Output(fit(rows))\n"
        "@dg.multi_asset(outs={'train': dg.AssetOut(), 'test': dg.AssetOut()})\n"
        "def parts(table):\n    return cut(table)",
    },
    "dagster ops": {
        "a.py": HEAD + "from dagster import job, op\n@op\ndef rest(context, table):\n"
        "    a, b = cut(table)\n    judge(fit(a), b)\n@job\ndef run():\n    rest(clean(load()))",
    },
    "prefect": {
        "a.py": HEAD + "from prefect import flow, task\n@task(retries=2)\ndef parts(table):\n"
        "    return cut(clean(table))\n@flow\ndef run():\n"
        "    a, b = parts.with_options(name='x').submit(load()).result()\n    judge(fit(a), b)",
    },
    "zenml": {
        "a.py": HEAD + "from zenml import pipeline, step\n@step\ndef parts(table):\n"
        "    return cut(clean(table))\n@pipeline\ndef run():\n"
        "    a, b = parts.with_options(enable_cache=False)(load())\n    judge(fit(a), b)",
    },
    "airflow": {
        "a.py": HEAD + "from airflow.operators.python import PythonOperator as Op\n"
        "def parts(table, **context):\n    a, b = cut(table)\n"
        "    context['ti'].xcom_push(key='test', value=b)\n    return fit(a)\n"
        "def score(ti):\n    judge(ti.xcom_pull(task_ids='parts'), ti.xcom_pull(key='test'))\n"
        "first = Op(task_id='clean', python_callable=lambda: clean(load()))\n"
        "Op(task_id='parts', python_callable=parts, op_args=[first.output])\n"
        "Op(task_id='score', python_callable=score)",
    },
    "metaflow": {
        "a.py": HEAD + "from metaflow import FlowSpec, step\nclass Flow(FlowSpec):\n"
        "    @step\n    def end(self, inputs):\n"
        "        judge(inputs.one.model, inputs[0].test)\n"
        "    @step\n    def one(self):\n        self.model = fit(self.train)\n"
        "        self.next(self.end)\n    @step\n    def start(self):\n"
        "        self.train, self.test = cut(clean(load()))\n"
        "        self.next(self.one, self.two)\n"
        "    @step\n    def two(self):\n        self.next(self.end)\nFlow()",
    },
}


@pytest.mark.parametrize("name", PIPELINES)
def test_a_leak_is_followed_through_the_stages(name, project):
    assert project({**PIPELINES[name], "steps.py": LEAKY}) == ["steps.py TUN101"]
    assert project({"steps.py": HONEST}) == []


STAMPED = "table.to_csv(f'out/clean_{time.time()}.csv')"
PLAIN = "table.to_csv('out/clean.csv')"
HANDOVERS = {
    "the latest match": (STAMPED, "sorted(glob.glob('out/clean_*.csv'))[-1]"),
    "the newest match": (STAMPED, "max(Path('out').glob('clean_*.csv'), key=os.path.getmtime)"),
    "renamed": ("table.to_csv('t.tmp')\nPath('t.tmp').replace('out/clean.csv')", "'out/clean.csv'"),
    "a bucket": ("table.to_csv('s3://bucket/clean.csv')", "'s3://bucket/clean.csv'"),
    "tracked": (PLAIN, "dvc.api.get_url('out/clean.csv')"),
    "made absolute": (PLAIN, "p if (p := Path('out/clean.csv')).is_absolute() else Path.cwd() / p"),
    "wrapped settings": (PLAIN, "Wrapper(settings()).paths.clean"),
}
WRAPPER = """
import dvc.api, glob, time, yaml
from pathlib import Path
class Wrapper:
    def __init__(self, group):
        for key, value in group.items():
            setattr(self, key, Wrapper(value) if isinstance(value, dict) else value)
def settings():
    try:
        found = yaml.safe_load(open("params.yaml"))
    except FileNotFoundError:
        found = {"paths": {"clean": "sample.csv"}}
    return found
"""


@pytest.mark.parametrize("way", HANDOVERS)
def test_a_file_is_recognised_however_it_is_handed_over(way, project):
    write, path = HANDOVERS[way]
    files = {
        "a.py": HEAD + WRAPPER + "table = clean(load())\n" + write,
        "b.py": HEAD + WRAPPER + REST.format(f"pd.read_csv({path})"),
        "params.yaml": "paths: {clean: out/clean.csv}",
    }
    assert project({**files, "steps.py": LEAKY}) == ["steps.py TUN101"]
    assert project({"a.py": HEAD + "clean(load()).to_csv('out/other.csv')"}) == []


STORES = {
    "an unknown function": ("lake.save_table(table, 'c.parquet')", "lake.read_table('c.parquet')"),
    "an unknown object": (
        "lake.Store().upload('c.csv', table)",
        "lake.connect().load_frame(path='c.csv')",
    ),
    "an unknown method": ("table.write_ipc('c.arrow')", "pl.scan_ipc('c.arrow')"),
    "an unknown place": (
        "table.to_csv(lake.get_path('data/c.csv'))",
        "pd.read_csv(lake.connect().open('data/c.csv', 'rb'))",
    ),
    "an unknown copy": (
        "table.to_csv('t.csv')\nlake.copy_file('t.csv', 'c.csv')",
        "pd.read_csv('c.csv')",
    ),
    "an unknown database": (
        "table.to_gbq('study.ready')",
        "lake.Client().query('\\nSELECT * FROM study.ready;\\n').to_dataframe()",
    ),
    "a cached loader": (
        "Path('c.csv').write_text(table.to_csv())",
        "joblib.Memory('m').cache(lambda: pd.read_csv('c.csv'))()",
    ),
    "spark": (
        "spark.createDataFrame(table).write.mode('overwrite').parquet('c.parquet')",
        "spark.read.parquet('c.parquet').toPandas()",
    ),
    "a folder": ("table.to_csv(f'clean/{time.time()}.csv')", "pd.read_csv(glob('clean/*.csv')[0])"),
    "a sheet": (
        "with pd.ExcelWriter('c.xlsx') as book:\n"
        "    table.to_excel(book, sheet_name='clean')\n    load().to_excel(book, sheet_name='raw')",
        "pd.read_excel(pd.ExcelFile('c.xlsx'), 'clean')",
    ),
    "a key of HDF5": (
        "table.to_hdf('c.h5', key='clean')\nload().to_hdf('c.h5', key='raw')",
        "pd.read_hdf('c.h5', key='clean')",
    ),
    "sqlalchemy": (
        "table.to_sql('ready', engine)",
        "pd.read_sql(sqlalchemy.text('SELECT * FROM ready'), engine)",
    ),
    "a table of duckdb": (
        "duckdb.connect('db').execute('CREATE OR REPLACE TABLE ready AS SELECT * FROM table')",
        "duckdb.connect('db').execute('SELECT * FROM ready').df()",
    ),
    "a file of duckdb": (
        "duckdb.register('rows', table)\nduckdb.sql(\"COPY rows TO 'c.parquet' (FORMAT PARQUET)\")",
        "duckdb.sql(\"SELECT * FROM read_parquet('c.parquet')\").df()",
    ),
    "wandb": (
        "table.to_csv('tmp.csv')\nartifact = wandb.Artifact('ready.csv', type='data')\n"
        "artifact.add_file('tmp.csv')\nwandb.init().log_artifact(artifact)",
        "pd.read_csv(wandb.init().use_artifact('me/study/ready.csv:latest').file())",
    ),
    "zenml": ("zenml.save_artifact(table, name='ready')", "zenml.load_artifact('ready')"),
    "the environment": ("table.to_csv(os.environ['READY'])", "pd.read_csv(os.getenv('READY'))"),
    "mlflow": (
        "table.to_csv('tmp/c.csv')\nmlflow.log_artifact('tmp/c.csv', 'tables')",
        "pd.read_csv(mlflow.artifacts.download_artifacts(f'runs:/{run}/tables/c.csv'))",
    ),
}


@pytest.mark.parametrize("store", STORES)
def test_rows_are_followed_through_a_store(store, project):
    write, read = STORES[store]
    head = HEAD + "import duckdb, lake, mlflow, polars as pl, sqlalchemy, time, wandb, zenml\n"
    head += "from pathlib import Path\n"
    files = {
        "a.py": head + "table = clean(load())\n" + write,
        "b.py": head + "from glob import glob\n" + REST.format(read),
    }
    assert project({**files, "steps.py": LEAKY}) == ["steps.py TUN101"]
    assert project({"steps.py": HONEST}) == []
    assert project({"a.py": head + "table = load()\n" + write, "steps.py": LEAKY}) == []


def test_the_sheets_of_a_workbook_are_kept_apart(project):
    read = REST.format("pd.read_excel('c.xlsx', sheet_name='raw')")
    write = "table = clean(load())\n" + STORES["a sheet"][0]
    assert project({"a.py": HEAD + write, "b.py": HEAD + read, "steps.py": LEAKY}) == []


def test_files_of_one_name_in_unknown_places_are_different_files(project):
    train, test = (f"pd.read_csv(lake.download({site!r}, 'rows.csv'))" for site in "ab")
    program = f"import lake\ntrain, test = cut({train})[0], cut({test})[1]\njudge(fit(train), test)"
    assert project({"a.py": HEAD + program, "steps.py": HONEST}) == []
    assert project({"a.py": HEAD + program.replace("fit(train)", f"fit({test})")}) != []


def test_an_unknown_loader_may_give_other_rows_each_time(project):
    write = "load().to_csv('c.csv')"
    read = "judge(fit(lake.load('c.csv', 0)), lake.load('c.csv', 1))"
    files = {"a.py": HEAD + write, "b.py": HEAD + "import lake\n" + read}
    assert project({**files, "steps.py": HONEST}) == []


SCALE = """
import pandas as pd
table = pd.read_csv("raw.csv")
(table - table.mean()).to_csv("{}")
"""
TRAIN = HONEST + "train, test = cut(pd.read_csv('data/clean.csv'))\njudge(fit(train), test)"


def test_naming_one_stage_reports_the_findings_that_pass_through_it(project):
    files = {"scale.py": SCALE.format("data/clean.csv"), "train.py": TRAIN}
    files["plot.py"] = SCALE.format("data/plot.csv")
    assert project(files, "scale.py") == project({}, "train.py") == ["scale.py TUN101"]
    assert project({}, "plot.py") == []


def test_editing_an_earlier_stage_invalidates_the_cache(project, tmp_path):
    cache = tmp_path / ".tuneaudit_cache"
    assert project({"scale.py": SCALE.format("clean.csv"), "train.py": TRAIN}, cache=cache) == []
    assert project({"scale.py": SCALE.format("data/clean.csv")}, cache=cache) == ["scale.py TUN101"]


def test_two_unrelated_writers_leave_the_file_unknown(project):
    plain = SCALE.replace("table.mean()", "1").format("data/clean.csv")
    assert project({"a.py": SCALE.format("data/clean.csv"), "b.py": plain, "train.py": TRAIN}) == []


def test_a_stage_does_not_read_what_it_writes_for_its_next_run(project):
    rewrite = "\nt = pd.read_csv('data/clean.csv')\n(t - t.mean()).to_csv('data/clean.csv')"
    files = {"train.py": TRAIN + "\ndef main():" + rewrite.replace("\n", "\n    ")}
    assert project({**files, "run.py": "import train\ntrain.main()"}) == []


@pytest.mark.parametrize(
    ("rows", "seed", "expected"),
    [("load()", 0, []), ("(t := load())[t.a.isin(kinds)]", 0, []), ("load()", 1, ["TUN104"])],
)
def test_a_later_stage_must_repeat_the_split(rows, seed, expected, project):
    first = HEAD + f"joblib.dump(fit(cut({rows})[0]), 'model.pkl')"
    second = f"_, test = train_test_split({rows}, random_state={seed})\n"
    second += "model = joblib.load('model.pkl')\nprint(model.score(test[['a']], test['y']))"
    found = project({"steps.py": HONEST, "a.py": first, "b.py": HEAD + second})
    assert [code.split()[1] for code in found] == expected


def test_a_model_from_out_of_sight_is_taken_to_be_fitted_on_the_other_side(project):
    score = HEAD + "judge(joblib.load('model.pkl'), cut(clean(load()))[1])"
    assert project({"steps.py": LEAKY, "a.py": score}) == ["steps.py TUN101"]
    assert project({"steps.py": HONEST}) == []


@pytest.mark.parametrize(("key", "expected"), [("metrics.acc", ["TUN203"]), ("start_time", [])])
def test_the_run_with_the_best_test_score_is_a_choice(key, expected, project):
    log = "import mlflow\ntrain, test = cut(load())\n"
    log += "mlflow.log_metric('acc', fit(train).score(test[['a']], test['y']))"
    pick = f"import mlflow\nbest = mlflow.search_runs(order_by=['{key} DESC']).iloc[0]"
    found = project({"steps.py": HONEST, "a.py": HEAD + log, "b.py": pick})
    assert [finding.split()[1] for finding in found] == expected


@pytest.mark.parametrize(("stage", "expected"), [("evaluate.py", ["a.py TUN104"]), ("app.py", [])])
def test_evaluating_on_the_whole_table_scores_training_rows(stage, expected, project):
    first = "from sklearn.svm import SVC\ntrain, _ = cut(load())\n"
    first += "joblib.dump(SVC().fit(train[['a']], train['y']), 'model.pkl')"
    second = "rows = load()\nprint(joblib.load('model.pkl').score(rows[['a']], rows['y']))"
    assert project({"steps.py": HONEST, "a.py": HEAD + first, stage: HEAD + second}) == expected
