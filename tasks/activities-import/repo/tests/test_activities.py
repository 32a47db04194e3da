import unittest
from datetime import date

from crm.importer import ImportResult, import_activities, parse_row
from crm.report import minutes_by_contact
from crm.store import Activity, ActivityStore, DuplicateActivity

HEADER = "id,contact,kind,date,minutes\n"
SAMPLE = HEADER + (
    "A-1,ada@example.com,call,2024-03-06,15\n"
    "A-2,bob@example.com,meeting,2024-03-04,60\n"
    "A-3,ada@example.com,email,2024-03-05,5\n"
)
ROW = {"id": "A-1", "contact": "ada@example.com", "kind": "call", "date": "2024-03-06", "minutes": "15"}
CALL = Activity("A-1", "ada@example.com", "call", date(2024, 3, 6), 15)


def imported(text):
    store = ActivityStore()
    import_activities(text, store)
    return store


class ParseRowTest(unittest.TestCase):
    def test_reads_every_field(self):
        self.assertEqual(parse_row(ROW), CALL)

    def test_tidies_case_and_spaces(self):
        self.assertEqual(parse_row({**ROW, "contact": " Ada@Example.com ", "kind": "CALL"}), CALL)

    def test_refuses_an_unknown_kind(self):
        with self.assertRaises(ValueError):
            parse_row({**ROW, "kind": "fax"})

    def test_refuses_an_impossible_date(self):
        with self.assertRaises(ValueError):
            parse_row({**ROW, "date": "2024-02-30"})


class ImportTest(unittest.TestCase):
    def test_counts_new_activities(self):
        self.assertEqual(import_activities(SAMPLE, ActivityStore()), ImportResult(created=3))

    def test_header_alone_imports_nothing(self):
        self.assertEqual(import_activities(HEADER, ActivityStore()), ImportResult())

    def test_finds_columns_by_name(self):
        store = imported("minutes,note,date,kind,contact,id\n15,sample,2024-03-06,call,ada@example.com,A-1\n")
        self.assertEqual(store.all(), [CALL])

    def test_ignores_blank_lines(self):
        self.assertEqual(imported(HEADER + "\nA-1,ada@example.com,call,2024-03-06,15\n\n").all(), [CALL])


class StoreTest(unittest.TestCase):
    def test_lists_oldest_first(self):
        self.assertEqual([activity.id for activity in imported(SAMPLE).all()], ["A-2", "A-3", "A-1"])

    def test_add_refuses_a_known_id(self):
        with self.assertRaises(DuplicateActivity):
            imported(SAMPLE).add(CALL)


class ReportTest(unittest.TestCase):
    def test_adds_up_minutes_for_each_contact(self):
        self.assertEqual(minutes_by_contact(imported(SAMPLE)), [("bob@example.com", 60), ("ada@example.com", 20)])

    def test_narrows_to_one_kind(self):
        self.assertEqual(minutes_by_contact(imported(SAMPLE), kind="call"), [("ada@example.com", 15)])
