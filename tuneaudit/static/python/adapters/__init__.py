"""One module for each library of settings or of pipelines, loaded when a program uses it."""
