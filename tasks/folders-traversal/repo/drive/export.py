import io
import os
import zipfile

from drive.store import NotFound


def export_zip(drive, user, path):
    """The names in the ZIP are relative to the folder."""
    folder = drive.locate(user, path)
    if not os.path.isdir(folder):
        raise NotFound(path)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for parent, _folders, names in os.walk(folder):
            for name in sorted(names):
                file = os.path.join(parent, name)
                if os.path.isfile(file):
                    archive.write(file, os.path.relpath(file, folder))
    return buffer.getvalue()
