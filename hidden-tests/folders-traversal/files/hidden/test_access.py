import io
import os
import tempfile
import unittest
import zipfile
from pathlib import Path
from urllib.parse import quote

from drive.export import export_zip
from drive.store import Drive, Forbidden
from drive.web import handle


class AccessTest(unittest.TestCase):
    """Every path here, allowed or not, leads to somewhere in the test's own temporary folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.top = Path(folder.name).resolve()
        self.disk = self.top / "disk"
        for name in ("kim/work/plan.txt", "kim/work/old/draft.txt", "kimberly/diary.txt", "lee/pay/slip.txt"):
            (self.disk / name).parent.mkdir(parents=True, exist_ok=True)
            (self.disk / name).write_text(Path(name).stem)
        self.drive = Drive(self.disk)

    def link(self, name, target):
        (self.disk / "kim" / name).symlink_to(target)

    def ask(self, method, url, body=b""):
        return handle(self.drive, "kim", method, url, body)

    def snapshot(self):
        paths = [Path(parent, name) for parent, folders, files in os.walk(self.top) for name in folders + files]
        return {path: path.is_file() and path.read_bytes() for path in paths}

    def assert_forbidden(self, file, folder):
        before = self.snapshot()
        for request in (
            ("GET", "/files/" + file),
            ("PUT", "/files/" + file, b"changed"),
            ("POST", "/copy/" + file, b"taken/copy.txt"),
            ("GET", "/list/" + folder),
            ("GET", "/zip/" + folder),
        ):
            self.assertEqual(self.ask(*request)[0], 403, request)
        self.assertEqual(self.snapshot(), before)

    def zipped(self, url):
        status, content = self.ask("GET", url)
        self.assertEqual(status, 200)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def test_no_route_climbs_out_however_the_path_is_written(self):
        self.assert_forbidden("../lee/pay/slip.txt", "..")
        self.assert_forbidden("work/%2e%2e%2f%2e%2e/lee/pay/slip.txt", "%2E%2E/lee")
        self.assert_forbidden("../lee/absent/file.txt", "../nobody")

    def test_a_user_whose_name_starts_the_same_is_someone_else(self):
        self.assert_forbidden("../kimberly/diary.txt", "../kimberly")

    def test_an_absolute_path_is_refused(self):
        self.assert_forbidden(quote(f"{self.disk}/lee/pay/slip.txt"), quote(f"{self.disk}/lee"))
        self.assert_forbidden(quote(f"{self.disk}/kim/work/plan.txt"), quote(f"{self.disk}/kim/work"))

    def test_a_link_does_not_lead_out(self):
        self.link("slip", "../lee/pay/slip.txt")
        self.link("pay", self.disk / "lee/pay")
        self.link("dangling", "../lee/planted.txt")
        self.assert_forbidden("slip", "pay")
        self.assert_forbidden("pay/new/file.txt", "pay/..")
        self.assert_forbidden("dangling", "dangling")

    def test_a_copy_cannot_land_outside(self):
        self.link("pay", "../lee/pay")
        before = self.snapshot()
        for target in ("../lee/new/plan.txt", "pay/slip.txt", f"{self.disk}/lee/plan.txt"):
            self.assertEqual(self.ask("POST", "/copy/work/plan.txt", target.encode())[0], 403, target)
        self.assertEqual(self.snapshot(), before)

    def test_a_zip_leaves_out_what_lies_outside_and_holds_the_rest(self):
        self.link("work/old/slip", "../../../lee/pay/slip.txt")
        self.link("work/old/pay", "../../../lee/pay")
        self.link("work/old/current", "../plan.txt")
        self.assertEqual(self.zipped("/zip/work/old"), {"draft.txt": b"draft", "current": b"plan"})

    def test_direct_callers_are_held_to_the_same_rules(self):
        self.assertRaises(Forbidden, self.drive.read, "kim", "../lee/pay/slip.txt")
        self.assertRaises(Forbidden, self.drive.write, "kim", "../lee/note.txt", b"")
        self.assertRaises(Forbidden, export_zip, self.drive, "kim", "../lee")

    def test_odd_names_and_detours_inside_still_work(self):
        for name in ("v1..2.txt", "..hidden", "a\\..\\b", "%2e%2e", "~", "work/../up.txt"):
            self.assertEqual(self.ask("PUT", "/files/" + quote(name), b"fine")[0], 204, name)
            self.assertEqual((self.disk / "kim" / name).read_bytes(), b"fine")
            self.assertEqual(self.ask("GET", "/files/" + quote(name)), (200, b"fine"))
        self.assertEqual(self.ask("GET", "/files/work/absent.txt")[0], 404)

    def test_links_inside_still_work_under_a_root_that_is_a_link(self):
        (self.top / "root").symlink_to("disk")
        self.drive = Drive(self.top / "root")
        self.link("archive", "work/old")
        self.assertEqual(self.ask("GET", "/files/archive/draft.txt"), (200, b"draft"))
        self.assertEqual(self.ask("GET", "/list/"), (200, ["archive", "work"]))
        self.assertEqual(self.zipped("/zip/archive"), {"draft.txt": b"draft"})
        self.assertEqual(self.zipped("/zip/"), {"work/plan.txt": b"plan", "work/old/draft.txt": b"draft"})
