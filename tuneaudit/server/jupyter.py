"""Registers the server with jupyterlab-lsp, through an entry point."""

import sys


def spec(manager: object) -> dict[str, dict[str, object]]:
    return {
        "tuneaudit": {
            "version": 2,
            "display_name": "tuneaudit",
            # -P keeps a notebook's folder off the import path, so none of its files is run.
            "argv": [sys.executable, "-P", "-m", "tuneaudit", "server"],
            "languages": ["python"],
            "mime_types": ["text/python", "text/x-ipython"],
            # The text comes with each message, so no copy of a notebook need be written.
            "requires_documents_on_disk": False,
        }
    }
