import unittest

from crm.importer import import_activities
from crm.store import ActivityStore


def csv_text(*rows):
    return "\n".join(("id,contact,kind,date,minutes", *rows)) + "\n"


class ImportRulesTest(unittest.TestCase):
    def setUp(self):
        self.store = ActivityStore()

    def stored(self):
        return {activity.id: activity.minutes for activity in self.store.all()}

    def test_reads_a_file_saved_from_a_spreadsheet(self):
        text = "\ufeff" + csv_text("B-1,cy@example.com,call,2024-04-01,10").replace("\n", "\r\n")
        result = import_activities(text, self.store)
        self.assertEqual((result.created, len(result.errors)), (1, 0))
        self.assertEqual(self.stored(), {"B-1": 10})

    def test_a_known_id_replaces_the_stored_activity(self):
        import_activities(csv_text("B-1,cy@example.com,call,2024-04-01,10"), self.store)
        text = csv_text(
            "B-1,cy@example.com,call,2024-04-01,10",
            "B-2,di@example.com,email,2024-04-02,5",
            "B-2,di@example.com,email,2024-04-02,8",
        )
        result = import_activities(text, self.store)
        self.assertEqual((result.created, result.updated, len(result.errors)), (1, 2, 0))
        self.assertEqual(self.stored(), {"B-1": 10, "B-2": 8})

    def test_unreadable_rows_are_reported_by_line(self):
        text = csv_text(
            "B-1,cy@example.com,fax,2024-04-01,10",
            "B-2,cy@example.com,call,2024-04-01,20",
            "",
            "B-2,cy@example.com,call,2024-04-31,30",
            "B-3,cy@example.com,call,2024-04-02,ten",
            "B-4,di@example.com,meeting,2024-04-03,45",
        )
        result = import_activities(text, self.store)
        self.assertEqual([error.line for error in result.errors], [2, 5, 6])
        self.assertTrue(all(error.message for error in result.errors))
        self.assertEqual((result.created, result.updated), (2, 0))
        self.assertEqual(self.stored(), {"B-2": 20, "B-4": 45})

    def test_incomplete_rows_are_skipped(self):
        text = csv_text(
            "B-1,cy@example.com,call",
            ",cy@example.com,call,2024-04-01,10",
            "B-3, ,call,2024-04-01,10",
            "B-4,di@example.com,email,2024-04-02,5",
        )
        result = import_activities(text, self.store)
        self.assertEqual([error.line for error in result.errors], [2, 3, 4])
        self.assertEqual(self.stored(), {"B-4": 5})

    def test_validation_keeps_minutes_within_a_working_day(self):
        rows = [f"B-{n},cy@example.com,call,2024-04-01,{minutes}" for n, minutes in enumerate((-5, 0, 1, 480, 481))]
        result = import_activities(csv_text(*rows), self.store)
        self.assertEqual([error.line for error in result.errors], [2, 3, 6])
        self.assertEqual(self.stored(), {"B-2": 1, "B-3": 480})
