"""The words without which a program can neither train nor judge a model."""

from functools import cache

from tuneaudit.libraries import arrays, modelling
from tuneaudit.libraries.table import names_of
from tuneaudit.libraries.verbs import Does

TRAINING_WORDS = (".fit", "_fit", "train(", "Trainer")
JUDGING_WORDS = ("predict", "score(", "_score", ".evaluate", "accuracy")
_HABITS = ("X_test", "x_test", "best_score_", "SearchCV")


@cache
def decisive_words() -> tuple[str, ...]:
    """Any one is enough: a modelling package, or a call that needs no import in sight."""
    training = names_of(Does.MODEL, Does.TRAIN, Does.TRAINER, Does.SEARCH, Does.STUDY, Does.SAMPLER)
    training += (name for name, (cls, _) in modelling.FAMILIES.items() if cls and "model" in cls)
    packages = {dotted.partition(".")[0] for dotted in training}
    packages |= {copy for copy, original in arrays.LOOKALIKES.items() if original in packages}
    cutting = names_of(Does.SPLIT, Does.SPLITTER, Does.CROSS_VALIDATE)
    names = {dotted.rpartition(".")[2] for dotted in cutting}
    words = packages | {name for name in names if "_" in name or name[0].isupper()} | {*_HABITS}
    # Each word costs a pass over the text, and `KFold` finds `GroupKFold` too.
    return tuple(sorted(w for w in words if not any(o in w for o in words if o != w)))
