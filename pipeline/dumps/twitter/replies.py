"""Reply texts from `replies/*.json` (Khoo et al., 2020), which name no post and no user."""

import re

import msgspec
from msgspec.structs import replace

from models.text.normalize import normalize
from pipeline.dumps.dump import LONGEST_TEXT, Findings
from pipeline.dumps.files import Files
from topics.messages import Post

_LABEL_CODES = {0: "false", 1: "true", 2: "unverified", 3: "non-rumor"}
_PARENT = 0


class Thread(msgspec.Struct):
    id_: str | int
    tweets: list[str]
    time_delay: list[float] = []
    structure: list[list[int]] = []
    label: int | str | None = None


def read_threads(files: Files, dump: Findings) -> dict[str, Thread]:
    threads = {}
    for path in files.find("replies/*.json*"):
        for number, line in files.lines(path):
            try:
                thread = msgspec.json.decode(line, type=Thread)
                threads[str(thread.id_)] = thread
            except (msgspec.DecodeError, RecursionError) as error:
                dump.rejected.append(f"{path}:{number}: {error}")
    return threads


def give_reply_texts(posts: list[Post], thread: Thread, label: str | None, dump: Findings) -> None:
    """Give the thread's texts, in time order, to the replies among `posts`. Adds no post.

    A reply that has its text keeps it, and no other gets the same.
    """
    if not thread.tweets:
        return
    source = _source_position(thread.tweets, posts[0].text)
    delays = thread.time_delay if len(thread.time_delay) == len(thread.tweets) else None
    order = [position for position in range(len(thread.tweets)) if position != source]
    if delays:
        order.sort(key=delays.__getitem__)
    if known := [_words(post.text) for post in posts[1:] if post.text]:
        order = [position for position in order if _words(thread.tweets[position]) not in known]
    replies = [index for index, post in enumerate(posts) if post.kind == "reply" and not post.text]
    for index, position in zip(replies, order, strict=False):
        posts[index] = replace(posts[index], text=thread.tweets[position][:LONGEST_TEXT])

    repairs = dump.repairs
    repairs["reply_texts_left_over"] += max(0, len(order) - len(replies))
    repairs["reply_source_not_first"] += source != 0
    # The tree and label.txt are what count; these only say how far the reply files differ.
    repairs["reply_matrix_too_large"] += len(thread.structure) > len(thread.tweets)
    repairs["reply_parents_unclear"] += sum(
        row.count(_PARENT) != 1
        for position, row in enumerate(thread.structure[: len(thread.tweets)])
        if position != source
    )
    if label and isinstance(thread.label, int):
        repairs["reply_label_differs"] += _LABEL_CODES.get(thread.label) != label


def _source_position(tweets: list[str], source_text: str | None) -> int:
    """The first of the tweets whose words overlap most with the source's."""
    wanted = _words(source_text or "")
    if _words(tweets[0]) == wanted:
        return 0
    overlaps = [len(words & wanted) / (len(words | wanted) or 1) for words in map(_words, tweets)]
    return overlaps.index(max(overlaps))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", normalize(text).lower()))
