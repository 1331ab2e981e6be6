"""From the edits that a fix describes to a diff, or to the new bytes of a file."""
