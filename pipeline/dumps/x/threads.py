"""X's tweets as posts. That takes all of a dump, since any line may show another to be edited."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from pipeline.dumps.scratch import Scratch, open_scratch
from pipeline.dumps.x.tweets import Version
from topics.messages import Post


class Threads:
    """A post has the id of its first version, and the text of the last that was seen."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._versions = scratch.rows("versions", Version)
        self._histories = scratch.rows("histories", list[str])
        self._erasures = scratch.rows("erasures", tuple[Post, bool])
        self._maybe_accounts = scratch.rows("maybe_accounts", Post)

    def __len__(self) -> int:
        return len(self._versions)

    def add(self, version: Version) -> None:
        """An original comes again with each share of it, and not always whole."""
        known = self._versions.get(version.id)
        if known is None or _detail(version) > _detail(known):
            self._versions[version.id] = version
        self.join_versions(version.history)

    def join_versions(self, history: list[str]) -> None:
        for name in history:
            if len(history) > len(self._histories.get(name, ())):
                self._histories[name] = history
        self._scratch.make_room()

    def erase(self, erasure: Post, cause: str, is_lifted: bool = False) -> None:
        """Of the events for one id and cause, the latest stands."""
        key = f"{cause} {erasure.id}"
        if (known := self._erasures.get(key)) is None or known[0].time <= erasure.time:
            self._erasures[key] = erasure, is_lifted
        self._scratch.make_room()

    def erase_post_or_account(self, erasure: Post) -> None:
        """It is an account's id if a post here has that author."""
        self._maybe_accounts[erasure.id] = erasure
        self.erase(erasure, "delete")

    def first_version(self, name: str) -> str:
        self._scratch.make_room()
        return history[0] if (history := self._histories.get(name)) else name

    def text_of(self, name: str) -> str | None:
        seen = self._seen(name)
        return seen[-1].text if seen else None

    def posts(self) -> Iterator[Post]:
        for version in self._scratch.paced(self._versions.values()):
            seen = self._seen(version.id) if version.id in self._histories else [version]
            if version.id == seen[0].id:
                yield self._post(replace(version, text=seen[-1].text))
            if version.author and version.author in self._maybe_accounts:
                yield replace(self._maybe_accounts.pop(version.author), kind="forget")
        for erasure, is_lifted in self._scratch.paced(self._erasures.values()):
            if not is_lifted:
                yield replace(erasure, id=self.first_version(erasure.id))

    def _seen(self, name: str) -> list[Version]:
        """Those of a post's versions that are here, oldest first."""
        self._scratch.make_room()
        found = map(self._versions.get, self._histories.get(name, [name]))
        return [version for version in found if version]

    def _post(self, version: Version) -> Post:
        name, kind, author = self.first_version(version.id), version.kind, version.author
        top, parent = (
            first if other and (first := self.first_version(other)) != name else None
            for other in (version.conversation, version.parent)
        )
        if kind == "source" and top:  # The references were not asked for.
            kind, parent = "reply", top
        if not parent:
            return Post(name, "source", version.time, author=author, text=version.text)
        root = top if kind == "reply" else None
        if root and any(start.parent for start in self._seen(root)):
            # The conversation starts with a quote, and so its cascade starts further up.
            root, parent = None, parent if self._seen(parent) else root
        text = None if kind == "repost" else version.text
        return Post(name, kind, version.time, root, parent, author, text)


@contextmanager
def open_threads() -> Iterator[Threads]:
    with open_scratch() as scratch:
        yield Threads(scratch)


def _detail(version: Version) -> tuple[object, ...]:
    known = (bool(version.parent), bool(version.author), bool(version.conversation))
    return known, len(version.text), version.text
