import unittest

from sheet.bulk import load_rows
from sheet.formula import CycleError, FormulaError
from sheet.sheet import Sheet


class SheetTest(unittest.TestCase):
    def setUp(self):
        self.sheet = Sheet({"MAX": max})
        load_rows(self.sheet, "price: 20\nunits: 3\ntotal: =MAX(price * units, 10)")

    def test_a_formula_follows_its_inputs(self):
        self.assertEqual(self.sheet.get("total"), 60)
        self.sheet.set("units", 4)
        self.assertEqual(self.sheet.get("total"), 80)

    def test_errors_can_be_caught(self):
        self.sheet.set("each", "=total / people")
        self.sheet.set("shown", "=IFERROR(each, 0)")
        self.assertRaises(FormulaError, self.sheet.get, "each")
        self.assertEqual(self.sheet.get("shown"), 0)

    def test_a_cycle_is_reported(self):
        self.sheet.set("price", "=total / units")
        self.assertRaises(CycleError, self.sheet.get, "total")
