"""Fixtures for the fit page's tests."""

from itertools import count

import pytest

from tests.ui.driver import AppDriver
from tests.ui.upload_helpers import write_uploads


@pytest.fixture
def upload_files(tmp_path):
    """Return a function that uploads files, given as `stem=content`, to `page` or a new page."""
    directory_indices = count()

    def open_files(page=None, **files):
        directory = write_uploads(tmp_path / str(next(directory_indices)), **files)
        page = (page or AppDriver("fit", "data=own&v=2")).send_event("files", directory)
        assert not list(directory.iterdir())
        return page

    return open_files
