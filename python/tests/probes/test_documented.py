from session import get_session  # noqa: F401


def counted():
    """
    >>> get_session().range(2).show()
    +---+
    | id|
    +---+
    |  0|
    |  1|
    +---+
    <BLANKLINE>
    """


def classic_doctest():
    """
    >>> get_session().sparkContext.parallelize(range(4)).glom().collect()
    [[0, 1], [2, 3]]
    """
