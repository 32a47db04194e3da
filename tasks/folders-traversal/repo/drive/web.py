from urllib.parse import unquote

from drive.export import export_zip
from drive.store import Forbidden, NotFound


def handle(drive, user, method, url, body=b""):
    route, _, encoded = url.removeprefix("/").partition("/")
    path = unquote(encoded)
    try:
        if (method, route) == ("GET", "files"):
            return 200, drive.read(user, path)
        if (method, route) == ("PUT", "files"):
            return 204, drive.write(user, path, body)
        if (method, route) == ("POST", "copy"):
            return 204, drive.copy(user, path, body.decode())
        if (method, route) == ("GET", "list"):
            return 200, drive.names(user, path)
        if (method, route) == ("GET", "zip"):
            return 200, export_zip(drive, user, path)
    except Forbidden:
        return 403, None
    except NotFound:
        pass
    return 404, None
