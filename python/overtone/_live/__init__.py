"""Timings of this machine, for `overtone sweep` and `overtone diagnose`."""
