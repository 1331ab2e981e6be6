"""Turns library calls into records, in whichever thread or process they happen.

`observer` and the modules that it imports load no numpy: a program that sets
`OMP_NUM_THREADS` before its own import of numpy must still get what it asked for.
"""
