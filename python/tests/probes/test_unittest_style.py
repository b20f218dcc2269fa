import unittest

from session import get_session


class Plain(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.spark = get_session()

    def test_counts(self):
        self.assertEqual(self.spark.range(3).count(), 3)

    def test_classic_partitions(self):
        self.assertEqual(self.spark.range(4).rdd.glom().map(len).collect(), [2, 2])

    def test_classic_fails(self):
        self.assertEqual(self.spark._jvm.java.lang.Math.abs(-2), 3)


class ClassicSetUp(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.two = get_session()._jvm.java.lang.Math.abs(-2)

    def test_uses_it(self):
        self.assertEqual(self.two, 2)
