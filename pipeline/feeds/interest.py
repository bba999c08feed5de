"""Which of a feed's posts are kept."""

import re
from collections.abc import Collection, Sequence

from models.text.languages import language_of
from pipeline.feeds.memory import Memory
from topics.messages import ERASURES, Post

# A keyword is a whole word only in scripts that put spaces between words.
_UNSPACED = r"\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7af"
_LETTER = rf"[^\W{_UNSPACED}]"


class Interest:
    """A source must be in one of the languages, and have one of the keywords.

    All that answers, quotes or reposts a kept post is kept too, and so is every erasure.
    """

    def __init__(self, languages: Collection[str], keywords: Collection[str]) -> None:
        self._languages = _primary(languages)
        patterns = [_whole(keyword.casefold()) for keyword in keywords]
        self._keywords = re.compile("|".join(patterns)) if patterns else None

    def keeps(self, post: Post, languages: Sequence[str], memory: Memory, now: float) -> bool:
        """`languages` are those that the post declares."""
        if post.kind in ERASURES or not (self._languages or self._keywords):
            return True
        if post.parent:
            if not memory.follows(post.parent):
                return False
            memory.follow(post.parent, now)
        elif not self._matches(post.text or "", languages):
            return False
        if post.kind != "repost":
            memory.follow(post.id, now)
        return True

    def _matches(self, text: str, declared: Sequence[str]) -> bool:
        if self._keywords and not self._keywords.search(text.casefold()):
            return False
        if not self._languages:
            return True
        return not self._languages.isdisjoint(_primary(declared) or {language_of(text)})


def _primary(tags: Collection[str]) -> set[str]:
    """`pt-BR` as `pt`."""
    return {tag.lower().partition("-")[0] for tag in tags}


def _whole(keyword: str) -> str:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, keyword) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, keyword[-1]) else ""
    return before + r"\s+".join(map(re.escape, keyword.split())) + after
