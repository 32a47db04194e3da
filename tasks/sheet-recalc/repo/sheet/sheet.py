from sheet.formula import CycleError, evaluate, parse


class Sheet:
    def __init__(self, functions=None):
        self.functions = dict(functions or {})
        self.cells = {}
        self._in_progress = set()

    def set(self, name, content):
        self.cells[name] = parse(content)

    def clear(self, name):
        self.cells.pop(name, None)

    def get(self, name):
        if name in self._in_progress:
            raise CycleError(name)
        self._in_progress.add(name)
        try:
            return evaluate(self.cells.get(name, 0), self.get, self.functions)
        finally:
            self._in_progress.remove(name)
