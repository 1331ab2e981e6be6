"""Why a score cannot be replayed."""

CHANGED_PREDICTIONS = "code that was not traced changed the predictions before they were scored"
UNREPEATABLE = "the score comes from a call that cannot be repeated"


class CannotReplay(Exception):
    """Its text finishes the sentence "Not measured: ...", and quotes no data."""
