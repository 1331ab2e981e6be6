"""Streamlit: values that a page keeps between its steps."""

from tuneaudit.static.python.handlers import CONSTANTS
from tuneaudit.static.values import Config

CONSTANTS["streamlit.session_state"] = lambda machine: machine.shared.setdefault(
    "streamlit", Config()
)
