"""tqdm: a progress bar gives the items of what it wraps."""

from tuneaudit.static.python import standard
from tuneaudit.static.python.handlers import handles

handles("tqdm", "tqdm tqdm_notebook")(standard.unchanged)
handles("tqdm", "trange")(standard.numbers)
