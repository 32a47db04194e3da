import os
import shutil


class Forbidden(Exception):
    pass


class NotFound(Exception):
    pass


class Drive:
    def __init__(self, root):
        self.root = os.fspath(root)

    def home(self, user):
        return os.path.join(self.root, user)

    def locate(self, user, path):
        return os.path.join(self.home(user), path)

    def read(self, user, path):
        file = self.locate(user, path)
        if not os.path.isfile(file):
            raise NotFound(path)
        with open(file, "rb") as source:
            return source.read()

    def write(self, user, path, content):
        file = self.locate(user, path)
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with open(file, "wb") as target:
            target.write(content)

    def copy(self, user, path, new_path):
        file, new_file = self.locate(user, path), f"{self.home(user)}/{new_path}"
        if not os.path.isfile(file):
            raise NotFound(path)
        os.makedirs(os.path.dirname(new_file), exist_ok=True)
        shutil.copyfile(file, new_file)

    def names(self, user, path):
        folder = self.locate(user, path)
        if not os.path.isdir(folder):
            raise NotFound(path)
        return sorted(os.listdir(folder))
