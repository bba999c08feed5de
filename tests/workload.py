"""A seeded stream with all that makes delivery hard, cut into slices to replay one by one."""

from datetime import UTC, datetime, timedelta
from random import Random

from msgspec.structs import replace

from models.classes import FOUR_CLASSES
from pipeline.dumps import jsonl
from pipeline.dumps.dump import Dump
from pipeline.dumps.sample import make_sample
from topics.messages import Label, Post

START = datetime(2020, 1, 1, tzinfo=UTC)


def make_workload(size, seed):
    """In order of arrival: cascades overlap, and some posts precede their parents."""
    chance, sample = Random(seed), make_sample().posts
    claims, replies = ([p.text for p in sample if p.kind == kind] for kind in ("source", "reply"))
    arrivals, posts = [], 0

    def account():
        return f"user-{int(size * chance.random() ** 2)}"

    def arrive(message, moment, spread):
        arrivals.append((moment + chance.uniform(-spread / 4, spread), len(arrivals), message))

    while posts < size:
        root, moment = f"c{posts}", posts / size
        time = START + timedelta(hours=posts / 50)
        thread = [Post(root, "source", time, author=account(), text=chance.choice(claims))]
        for number in range(min(int(60 * chance.paretovariate(1.2)) - 60, size // 20)):
            parent, text = (
                chance.choice(thread),
                chance.choice([None, None, chance.choice(replies)]),
            )
            time = parent.time + timedelta(seconds=chance.randrange(3600))
            named = root if chance.random() < 0.8 else None
            kind = "reply" if text else "repost"
            thread.append(Post(f"{root}-{number}", kind, time, named, parent.id, account(), text))
        posts += len(thread)
        for post in thread:
            arrive(post, moment, 0.1)
            if chance.random() < 0.06:
                arrive(sequel(post, account(), chance), moment, 0.3)
        for number in range(chance.choice([0, 1, 1, 3])):
            name = chance.choice([None, *FOUR_CLASSES])
            arrive(Label(root, name, START + timedelta(minutes=number)), moment, 0.3)
    return [message for *_, message in sorted(arrivals)]


def sequel(post, stranger, chance):
    """A duplicate, a conflicting copy, a deletion or the erasure of the author."""
    earlier = replace(post, author=stranger, time=post.time - timedelta(seconds=1))
    erasures = Post(post.id, "delete", post.time), Post(post.author, "forget", post.time)
    return chance.choices([post, earlier, *erasures], [30, 10, 20, 1])[0]


def write_dump(messages, folder):
    posts, labels = ([m for m in messages if isinstance(m, kind)] for kind in (Post, Label))
    jsonl.write(Dump("workload", posts=posts, labels=labels), folder)
    return folder


def write_slices(messages, folder, count):
    """A dump of the whole, and one of each slice."""
    edges = [len(messages) * number // count for number in range(count + 1)]
    slices = [
        write_dump(messages[edges[n] : edges[n + 1]], folder / f"slice-{n}") for n in range(count)
    ]
    return write_dump(messages, folder / "whole"), slices
