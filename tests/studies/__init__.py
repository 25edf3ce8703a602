"""Simulated studies of known structure, and a judge of how `rwcore.fit` reads them.

The generator and the reference fit share no code with `rwcore`. Run `python -m tests.studies -h`.
"""
