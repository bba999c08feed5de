"""Where state is kept. These tables are in memory; the stream passes ones that spill to disk."""

from collections.abc import MutableMapping


class Links:
    """Pairs of a key and a member. Most are never read, so they are indexed only when one is."""

    def __init__(self) -> None:
        self._added: list[tuple[str, str]] = []
        self._members: dict[str, set[str]] = {}

    def add(self, key: str, member: str) -> None:
        self._added.append((key, member))

    def discard(self, key: str, member: str) -> None:
        self.index()
        self._members.get(key, set()).discard(member)

    def of(self, key: str, limit: int | None = None) -> list[str]:
        """A key's members, in order."""
        self.index()
        return sorted(self._members.get(key, ()))[:limit]

    def index(self) -> None:
        for key, member in self._added:
            self._members.setdefault(key, set()).add(member)
        self._added.clear()


class Tables:
    """Names and shapes are part of the stored format."""

    def rows[Value](
        self, name: str, shape: type[Value], group: str = ""
    ) -> MutableMapping[str, Value]:
        """A value that was changed in place must be assigned again. None is not a value."""
        return {}

    def links(self, name: str) -> Links:
        return Links()


IN_MEMORY = Tables()
