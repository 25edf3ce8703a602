"""Test configuration: BLAS threads and a deterministic Hypothesis profile."""

import os

from hypothesis import settings

# pytest-xdist already runs one worker per core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=35, database=None)
settings.load_profile("quick")
