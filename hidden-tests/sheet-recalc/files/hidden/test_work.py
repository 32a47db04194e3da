import random
import sys
import unittest

from sheet.bulk import load_rows, paste
from sheet.formula import CycleError, FormulaError
from sheet.sheet import Sheet


def outcome(sheet, name):
    try:
        return sheet.get(name)
    except (CycleError, FormulaError) as error:
        return type(error)


class WorkTest(unittest.TestCase):
    def setUp(self):
        self.worked_out = []
        self.sheet = Sheet({"NOTE": self.note})

    def note(self, name, value):
        self.worked_out.append(name)
        return value

    def define(self, **formulas):
        for name, formula in formulas.items():
            self.sheet.set(name, f"=NOTE('{name}', {formula})")

    def check(self, name, value, work):
        """A read gives that value, and these formulas alone were worked out since the last check. The next is free."""
        self.assertEqual([self.sheet.get(name), self.sheet.get(name)], [value, value])
        self.assertCountEqual(self.worked_out, work)
        self.worked_out.clear()

    def test_a_shared_formula_is_worked_out_once_and_only_when_needed(self):
        self.define(a="x + 1", b="a + a", c="a + b", unread="c", d="IF(c > 0, c, unread)")
        self.check("d", 3, "abcd")
        self.check("b", 2, "")

    def test_a_change_reaches_all_that_depends_on_it_and_nothing_else(self):
        self.sheet.set("x", 1)
        self.define(a="x * 2", b="a + 1", c="y + 5", d="b + c")
        self.check("d", 8, "abcd")
        self.sheet.set("x", 10)
        self.check("d", 26, "abd")
        self.sheet.set("y", 1)
        self.check("d", 27, "cd")
        self.sheet.clear("b")
        self.check("d", 6, "d")

    def test_a_replaced_formula_no_longer_depends_on_its_old_inputs(self):
        self.define(a="x + 1", b="a + 1")
        self.check("b", 2, "ab")
        self.define(a="y + 2")
        self.check("b", 3, "ab")
        self.sheet.set("x", 50)
        self.check("b", 3, "")

    def test_the_other_branch_counts_once_it_is_chosen(self):
        self.define(a="IF(x > 0, y, z)")
        self.check("a", 0, "a")
        self.sheet.set("y", 4)
        self.sheet.set("x", 1)
        self.check("a", 4, "a")
        self.sheet.set("y", 5)
        self.check("a", 5, "a")

    def test_a_caught_error_goes_when_its_cause_does(self):
        self.define(a="12 / x", b="a + 1", c="IFERROR(b, 99)")
        self.check("c", 99, "c")
        self.sheet.set("x", 4)
        self.check("c", 4, "abc")

    def test_a_cycle_can_be_made_and_mended(self):
        self.define(a="x + 1", b="IFERROR(a, 7)", c="y + 3")
        self.check("b", 1, "ab")
        self.check("c", 3, "c")
        self.sheet.set("x", "=IF(y > 0, 5, b)")
        self.assertEqual([outcome(self.sheet, name) for name in "abx"], [CycleError] * 3)
        self.check("c", 3, "")
        self.sheet.set("y", 1)
        self.check("b", 6, "ab")

    def test_bulk_changes_count_like_any_other(self):
        self.define(a="x + y", b="z + 1", c="a + b")
        self.check("c", 1, "abc")
        load_rows(self.sheet, "x: 2\ny: =x * 2")
        self.check("c", 7, "ac")
        self.assertRaises(FormulaError, paste, self.sheet, {"x": 100, "y": "=1 +"})
        self.assertEqual((self.sheet.get("c"), self.sheet.get("x")), (7, 2))

    def test_work_does_not_grow_with_the_number_of_paths(self):
        steps = 0

        def count(_frame, _event, _argument):
            nonlocal steps
            steps += 1
            if steps > 500_000:
                raise AssertionError("over half a million calls and returns for 60 cells")

        for row in range(1, 31):
            self.define(**{f"{side}{row}": f"l{row - 1} + r{row - 1}" for side in "lr"})
        previous = sys.getprofile()
        sys.setprofile(count)
        try:
            for start in (1, 3):
                self.sheet.set("l0", start)
                self.assertEqual(self.sheet.get("l30"), start * 2**29)
        finally:
            sys.setprofile(previous)

    def test_any_edits_give_what_a_new_sheet_gives(self):
        shapes = ["={} + {}", "=6 / {}", "=IFERROR({}, {} + 1)", "=IF({} > 0, {}, {})", "={} - 1"]
        chance, contents, names = random.Random(7), {}, "abcdefg"
        for _ in range(600):
            name = chance.choice(names)
            if chance.random() < 0.15:
                contents.pop(name, None)
                self.sheet.clear(name)
            else:
                formula = chance.choice(shapes).format(*chance.choices(names, k=3))
                contents[name] = formula if chance.random() < 0.6 else chance.randrange(3)
                self.sheet.set(name, contents[name])
            for name in chance.sample(names, 2):
                fresh = Sheet()
                paste(fresh, contents)
                self.assertEqual(outcome(self.sheet, name), outcome(fresh, name), contents)
