"""Fetches a corpus into a folder, which appears only once every checksum holds."""

import logging
import re
import shutil
from hashlib import file_digest, sha256
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen
from zipfile import BadZipFile, ZipFile

from pipeline.corpora.catalog import Corpus, Part
from pipeline.errors import UserError

log = logging.getLogger(__name__)

MAX_BYTES = 1 << 30
SILENT_SECONDS = 60


def fetch(corpus: Corpus, folder: Path, mirror: str | None) -> Path:
    """Returns the dump. A mirror has each download under its file name."""
    if folder.exists():
        log.info("%s is already there: remove it to download it again", folder)
    else:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
            (staged := Path(scratch, folder.name)).mkdir()
            for part in corpus.parts:
                url = f"{mirror.rstrip('/')}/{part.name}" if mirror else part.url
                _download(url, file := Path(scratch, part.name))
                if (found := _place(part, file, staged)) != part.sha256:
                    raise UserError(
                        f"{url} fails its checksum, so nothing was kept: expected {part.sha256}, "
                        f"and found {found}"
                    )
            (staged / "CREDITS.txt").write_text(f"{corpus.credit}\n")
            staged.rename(folder)
    return folder / corpus.dump


def _download(url: str, path: Path) -> None:
    log.info("Downloading %s", url)
    try:
        with urlopen(url, timeout=SILENT_SECONDS) as response, path.open("wb") as file:
            while chunk := response.read(1 << 20):
                if file.tell() + file.write(chunk) > MAX_BYTES:
                    raise UserError(f"{url} is over {MAX_BYTES >> 30} GiB, so it is no corpus")
    except (OSError, ValueError, HTTPException) as error:
        raise UserError(f"cannot download {url}: {error}") from None


def _place(part: Part, file: Path, folder: Path) -> str:
    """Returns the checksum of what it put in the folder."""
    if not part.members:
        with file.rename(folder / part.name).open("rb") as content:
            return file_digest(content, "sha256").hexdigest()
    try:
        return _extract(file, re.compile(part.members), folder)
    except BadZipFile as error:
        raise UserError(f"the download of {part.name} is damaged: {error}") from None


def _extract(file: Path, wanted: re.Pattern[str], folder: Path) -> str:
    """A host may pack the same files anew, so the checksum is of their names and lines."""
    digest = sha256()
    with ZipFile(file) as archive:
        matches = ((wanted.search(member.filename), member) for member in archive.infolist())
        members = {match[1]: member for match, member in matches if match}
        if sum(member.file_size for member in members.values()) > MAX_BYTES:
            raise BadZipFile(f"it holds over {MAX_BYTES >> 30} GiB")
        for name in sorted(members):
            (path := folder / name).parent.mkdir(exist_ok=True)
            with archive.open(members[name]) as packed, path.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
            lines = sha256(b"\n".join(path.read_bytes().splitlines()))
            digest.update(name.encode() + lines.digest())
    return digest.hexdigest()
