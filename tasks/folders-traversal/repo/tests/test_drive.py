import io
import os
import tempfile
import unittest
import zipfile

from drive.store import Drive
from drive.web import handle


class DriveTest(unittest.TestCase):
    def setUp(self):
        root = tempfile.TemporaryDirectory()
        self.addCleanup(root.cleanup)
        self.drive = Drive(root.name)
        for user in ("ann", "bob"):
            os.mkdir(os.path.join(root.name, user))
        handle(self.drive, "ann", "PUT", "/files/trips/to%20do.txt", b"pack")

    def test_a_file_can_be_read_back(self):
        self.assertEqual(handle(self.drive, "ann", "GET", "/files/trips/to%20do.txt"), (200, b"pack"))
        self.assertEqual(handle(self.drive, "bob", "GET", "/files/trips/to%20do.txt"), (404, None))

    def test_a_copy_is_listed(self):
        handle(self.drive, "ann", "POST", "/copy/trips/to%20do.txt", b"done.txt")
        self.assertEqual(handle(self.drive, "ann", "GET", "/list/"), (200, ["done.txt", "trips"]))

    def test_a_folder_can_be_exported(self):
        _, content = handle(self.drive, "ann", "GET", "/zip/trips")
        self.assertEqual(zipfile.ZipFile(io.BytesIO(content)).namelist(), ["to do.txt"])
