import pytest
from session import get_session

TWO = get_session()._jvm.java.lang.Math.abs(-2)


@pytest.mark.parametrize("n", range(TWO))
def test_parameters_from_the_jvm(n):
    assert n < TWO


def test_fails():
    assert TWO == 3
