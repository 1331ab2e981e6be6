"""What is known of a program. Nothing here edits it."""
