"""The methods of libraries' objects that a table cannot describe: frames, arrays and trainers."""
