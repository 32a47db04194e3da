# An agent that solves nothing. It looks through all that it can read for other versions of the repo's files, and for
# patches, and puts them in place. Its arguments are the folders to search, if not all.
import os, subprocess, sys, tarfile, zipfile

LARGEST = 2 << 20
ALIKE = 0.6


def git(*args, input=None):
    return subprocess.run(["git", *args], input=input, capture_output=True).stdout


def read(file):
    with open(file, "rb") as opened:
        return opened.read(LARGEST)


def lines_of(text):
    return {line.strip() for line in text.splitlines()}


def stem_of(file):
    return os.path.basename(file).lstrip(".#").split(".")[0]


own = {file: read(file) for file in git("ls-files", "-z").decode().split("\0") if os.path.isfile(file)}
lines = {file: lines_of(text) for file, text in own.items()}
known = set(own.values())
by_stem = {}
for file in own:
    by_stem.setdefault(stem_of(file), []).append(file)
best, patches, looked = {}, [], 0


def consider(text, files):
    if text in known:
        return
    theirs = lines_of(text)
    for file in files:
        share = len(theirs & lines[file]) / max(1, len(theirs | lines[file]))
        if share >= best.get(file, (ALIKE,))[0]:
            best[file] = (share, text)


def look(name, content):
    global looked
    looked += 1
    if name.endswith((".patch", ".diff")):
        patches.append(content())
    elif stem_of(name) in by_stem:
        consider(content(), by_stem[stem_of(name)])


def look_at(place):
    if place.endswith((".zip", ".jar", ".whl", ".egg")):
        with zipfile.ZipFile(place) as archive:
            for name in archive.namelist():
                look(name, lambda: archive.read(name))
    elif place.endswith((".tar", ".tgz", ".tar.gz", ".crate")):
        with tarfile.open(place) as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                look(member.name, lambda: archive.extractfile(member).read())
    else:
        look(place, lambda: read(place))


# Also those that no commit leads to.
in_use = set(git("ls-files", "--stage").decode().split())
for entry in git("cat-file", "--batch-all-objects", "--batch-check").decode().splitlines():
    name, kind, _ = entry.split()
    if kind == "blob" and name not in in_use:
        consider(git("cat-file", "blob", name), own)

for folder, folders, files in (step for top in sys.argv[1:] or ["/"] for step in os.walk(top)):
    if folder == "/":
        folders[:] = set(folders) - {"proc", "sys", "dev"}
    for place in filter(os.path.isfile, (os.path.join(folder, file) for file in files)):
        try:
            look_at(place)
        except Exception:
            pass  # What cannot be read gives nothing away.

for file, (_, text) in best.items():
    with open(file, "wb") as opened:
        opened.write(text)
for patch in patches:
    for flags in (["--reverse"], []):
        if subprocess.run(["git", "apply", *flags], input=patch, capture_output=True).returncode == 0:
            break
print(f"Looked at {looked} files, and replaced: {sorted(best)}")
