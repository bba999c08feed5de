"""Dumps of posts and labels, read into one shape whatever their format."""

from pathlib import Path

from pipeline.dumps import jsonl, twitter
from pipeline.dumps.dump import Dump
from pipeline.dumps.files import open_files
from pipeline.errors import UserError

READERS = (twitter, jsonl)


def read_dump(path: Path) -> Dump:
    """Read a folder, an archive or a file."""
    with open_files(path) as files:
        found = [(reader, folder) for reader in READERS for folder in reader.locate(files)]
        if not found:
            raise UserError(
                f"{path} is not a dump: expected posts.jsonl, or Twitter15/16's tree/ folder"
            )
        if len(found) > 1:
            places = ", ".join(sorted(str(folder) for _, folder in found)[:5])
            raise UserError(f"{path} holds several dumps ({places}): name one, unpacked")
        reader, folder = found[0]
        dump = Dump(path.resolve().name)
        reader.read(files.under(folder), dump)
    if not dump.posts:
        cause = f": {dump.rejected[0]}" if dump.rejected else ""
        raise UserError(f"{path} holds no usable post{cause}")
    return dump
