import unittest

from export import export


class ExportTest(unittest.TestCase):
    def test_one_line_per_climb(self) -> None:
        self.assertEqual(export([]).splitlines()[1], "2026-05-09 Long Slab 5c")
