"""The language server: the findings of `check`, for the text that is open in an editor."""
