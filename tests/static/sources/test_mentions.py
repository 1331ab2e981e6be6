from pathlib import Path

import pytest

from tuneaudit.static.sources.mentions import Mentions

SCRIPT = Path("stage.py")


@pytest.mark.parametrize(
    ("name", "code", "saves"),
    [
        ("train.csv", 'rows.to_csv("data/train.csv")', True),
        ("train.csv", 'out = "train.csv"\nrows.to_csv(out)', True),
        ("train.csv", 'TRAIN = "train.csv"', False),
        ("train.csv", 'rows = pd.read_csv("train.csv")\nrows.to_csv("other.csv")', None),
        ("train.csv", '# train.csv\nrows.to_csv("other.csv")', None),
        ("train.csv", 'for part in ("train", "test"):\n    rows.to_csv(f"{part}.csv")', True),
        ("train.csv", 'for part in ("a", "b"):\n    rows.to_csv(f"{part}.csv")', None),
        ("train.npy", 'for part in ("train", "test"):\n    rows.to_csv(f"{part}.csv")', None),
        ("sales_clean.csv", 'rows.to_csv(stem + "_clean.csv")', True),
        ("数据.csv", 'rows.to_csv("数据.csv")', True),
        ("2024", 'shutil.copy(image, "images/2024")', True),
        ("train", 'shutil.copy(image, f"data/train/{label}")', True),
        ("fold", 'np.save("fold%d.npy" % n, rows)', True),
        ("train", 'np.save("rows.npy", X_train)', None),
        ("train", 'model.save("net.h5", note="train loss")', None),
        ("train", 'np.save("rows.npy", parts["train"])', None),
        ("dataset:sales", 'sql = "CREATE TABLE shop.sales AS SELECT 1"', True),
        ("train.csv", 'bucket.upload_file(local, "train.csv")', True),
        ("dataset:table", "node(clean, 'raw', 'table@pandas')", True),
        ("dataset:log_model", "mlflow.sklearn.log_model(forest)", True),
    ],
)
def test_whether_a_script_names_a_file_and_saves_to_it(name, code, saves):
    mentions = Mentions({SCRIPT: code, Path("other.py"): "print('nothing')"})
    assert mentions.of(name) == ({} if saves is None else {SCRIPT: saves})
