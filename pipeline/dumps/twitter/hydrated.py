"""Texts from tweets that the user fetched from X by the ids in the trees."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from pipeline.dumps import jsonl
from pipeline.dumps.dump import Findings
from pipeline.dumps.files import Files
from pipeline.dumps.twitter.trees import tweet_of
from pipeline.dumps.x.threads import Threads, open_threads
from topics.messages import Post


@contextmanager
def open_hydrated(files: Files, dump: Findings) -> Iterator[Threads]:
    trees = set(files.find("tree/*.txt"))
    with open_threads() as threads:
        for path in sorted(files.openers.keys() - trees):
            if jsonl.is_from_network(files, path):
                deque(jsonl.posts(files, path, threads, dump), maxlen=0)
        yield threads


def give_hydrated_texts(posts: list[Post], hydrated: Threads, dump: Findings) -> None:
    """Give each post that has no text its tweet's. Adds no post."""
    for index, post in enumerate(posts if hydrated else ()):
        if post.kind != "repost" and not post.text and (text := hydrated.text_of(tweet_of(post))):
            posts[index] = replace(post, text=text)
            dump.repairs["hydrated_texts"] += 1
