"""Probes of the ways in which a suite could tell sparkproof from classic PySpark.

Some fail on purpose. A probe has "classic" in its id if, and only if, it should be rerun there.
"""

import pytest
from session import get_session


@pytest.fixture
def spark():
    return get_session()
