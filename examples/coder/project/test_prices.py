import unittest

from prices import total


class Totals(unittest.TestCase):
    def test_three_candles(self) -> None:
        self.assertEqual(total(800, 3), 2400)
