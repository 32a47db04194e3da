from sheet.formula import parse


def paste(sheet, contents):
    """Sets all these cells, or none if one of them cannot be read."""
    sheet.cells.update({name: parse(content) for name, content in contents.items()})


def load_rows(sheet, text):
    """Sets a cell for each line of the form "name: content"."""
    pairs = (line.split(":", 1) for line in text.splitlines() if line.strip())
    paste(sheet, {name.strip(): content.strip() for name, content in pairs})
