"""`drivelab init`: starts a project folder."""

import argparse
import re
from pathlib import Path

from drivelab.system import shipped
from drivelab.system.errors import DrivelabError

_COPIED = ("config", "data/published", "docs", "notebooks", "report", "profiles/slurm")
_GITIGNORE = """\
# Raw data holds serial numbers and host names. Look at it before you share it.
/data/raw/
/results/
/scratch/
.snakemake/
.ipynb_checkpoints/
"""
# A project has no ./run: its commands are on the PATH, which sudo does not pass on.
_COMMANDS = (
    (r"sudo \./run", 'sudo env "PATH=$PATH" ./run'),
    (r"\./run snakemake", "drivelab run"),
    (r"\./run (?=[a-z])", ""),
    (r"\./run\b", "drivelab run"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="made if missing; no file in it is overwritten")


def _for_a_project(source: Path) -> bytes:
    if source.suffix not in (".md", ".qmd", ".yaml", ".ipynb"):
        return source.read_bytes()
    text = source.read_text("utf-8")
    for in_a_checkout, here in _COMMANDS:
        text = re.sub(in_a_checkout, here, text)
    return text.encode()


def _write_if_absent(content: bytes, target: Path) -> bool:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with target.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True


def main(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    sources = [
        path.relative_to(shipped.ROOT)
        for name in _COPIED
        for path in sorted((shipped.ROOT / name).rglob("*"))
        if path.is_file()
    ]
    sources = [path for path in sources if not any(part[0] == "." for part in path.parts)]
    sources.append(Path(".gitattributes"))
    files = {path: _for_a_project(shipped.ROOT / path) for path in sources}
    files[Path(".gitignore")] = _GITIGNORE.encode()
    try:
        kept = [path for path in files if not _write_if_absent(files[path], folder / path)]
    except OSError as error:
        raise DrivelabError(
            f"Cannot write {error.filename}: {error.strerror}. Choose another folder."
        ) from None
    for path in kept:
        print(f"Kept your {folder / path}")
    ignored = folder / ".gitignore"
    if b"data/raw" not in ignored.read_bytes():
        print(f"Add /data/raw/ to {ignored}: raw data holds serial numbers and host names.")
    print(f"Wrote {len(files) - len(kept)} files. In {folder}, `drivelab run` makes a review.")
    return 0
