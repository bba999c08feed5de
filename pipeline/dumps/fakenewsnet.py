"""FakeNewsNet's PolitiFact and BuzzFeed (Shu et al.): news items and who shared them."""

import re
from datetime import UTC, datetime
from pathlib import PurePosixPath
from statistics import median_low

from msgspec import Struct, field

from pipeline.dumps.dump import LONGEST_TEXT, Findings
from pipeline.dumps.files import Files
from pipeline.errors import UserError
from topics.messages import Label, LabelName, Post
from topics.times import parse_time

_LABELS: dict[str, LabelName] = {"real": "non-rumor", "fake": "rumor"}
_NAME = re.compile(r"\w{1,64}_(real|fake)_[0-9]{1,9}", re.IGNORECASE)
_ROW, _GAP = r"([0-9]{1,9})(?:\.0+)?", r"""["'\s,;|]+"""
_SHARE = re.compile(rf"""["']?{_ROW}{_GAP}{_ROW}(?:{_GAP}[0-9.]*["']?)?""")
_UNDATED = datetime(2016, 1, 1, tzinfo=UTC)


class Date(Struct):
    milliseconds: float = field(name="$date")


class Article(Struct):
    title: str | None = None
    text: str | None = None
    publish_date: Date | str | None = None


def locate(files: Files) -> set[PurePosixPath]:
    return {path.parent for path in files.find("*newsuser.txt")}


def read(files: Files, dump: Findings) -> None:
    names = _column(files, "news.txt", _NAME, dump)
    users = _column(files, "user.txt", re.compile(r"[\w.@-]{1,128}"), dump)
    pages = {path.name.lower().partition("-")[0]: path for path in files.find("*content/*.json")}
    articles = dict.fromkeys(names, Article())
    for name in names:
        if page := pages.get(name.lower()):
            articles[name] = files.json(page, Article, dump.rejected) or Article()
    dates = {name: date for name, article in articles.items() if (date := _date(article))}
    usual = median_low(dates.values()) if dates else _UNDATED
    dump.repairs["missing_dates"] = len(articles) - len(dates)

    for name, article in articles.items():
        text = (article.title or article.text or "")[:LONGEST_TEXT]
        dump.repairs["missing_source_texts"] += not text
        dump.posts.append(Post(name, "source", dates.get(name, usual), text=text or None))
        dump.labels.append(Label(name, _LABELS[name.split("_")[-2].lower()]))
    for name, user in _shares(files, names, users, dump):
        time = dates.get(name, usual)
        dump.posts.append(Post(f"{name}:{user}", "repost", time, name, name, user))


def _column(files: Files, name: str, pattern: re.Pattern[str], dump: Findings) -> list[str]:
    """Shares name these by row, so only lines above the first value can be left out."""
    if not (paths := files.find(name)):
        raise UserError(f"{dump.name} has shares but no {name.capitalize()} to say what they name")
    values: list[str] = []
    for number, line in files.lines(paths[0]):
        value = line.strip("\"',;\t ")
        if pattern.fullmatch(value) and (values or re.search("[0-9]", value)):
            values.append(value)
        elif value and values:
            raise UserError(
                f"{paths[0]}:{number}: {value[:80]!r} is not a name, so rows are unclear"
            )
        elif value:
            dump.rejected.append(f"{paths[0]}:{number}: not a name")
    return values


def _shares(
    files: Files, names: list[str], users: list[str], dump: Findings
) -> list[tuple[str, str]]:
    """Each pair of an item and a user, once."""
    shares: dict[tuple[str, str], None] = {}
    for path in files.find("*newsuser.txt"):
        for number, line in files.lines(path):
            row = _SHARE.fullmatch(line)
            if row and 0 < int(row[1]) <= len(names) and 0 < int(row[2]) <= len(users):
                shares[names[int(row[1]) - 1], users[int(row[2]) - 1]] = None
            elif line.strip(",;|\t"):
                dump.rejected.append(
                    f"{path}:{number}: expected a row of News.txt, a row of User.txt and a count"
                )
    return list(shares)


def _date(article: Article) -> datetime | None:
    date = article.publish_date
    try:
        return parse_time(date.milliseconds / 1000 if isinstance(date, Date) else date)
    except ValueError:
        return None
