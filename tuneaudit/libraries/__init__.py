"""The library model: what each library call does, for the linter, the tracer and the fixes."""
