"""A small synthetic dump. Its places, accounts, claims and labels are all invented."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from pipeline.dumps.dump import Dump
from topics.messages import Label, LabelName, Post

SAMPLE_NAME = "the synthetic sample"

_PLACES = ("Brindlemoor", "Quillhaven", "Ashlow Cross", "Tessaly Bay", "Norwick Fen", "Vantry")
_HAPPENINGS = (
    "the harbour bridge is closing for a month",
    "the tap water has turned blue",
    "a rare owl is nesting in the town hall",
    "the football club has been sold",
    "bus fares will double next week",
    "a meteor came down behind the bakery",
    "the library is opening all night",
    "the mayor has resigned",
    "a llama is loose on the ring road",
    "the power station is shutting down",
    "gold coins were dug up at the school",
    "the summer festival is cancelled",
)
_FRAMES: dict[LabelName, tuple[str, ...]] = {
    "non-rumor": ("In today's paper: {}", "Council notice: {}", "Our weekly round-up: {}"),
    "true": ("Breaking: {}, witnesses say", "Just in: {}", "Police confirm that {}"),
    "false": ("They don't want you to know that {}!", "Share before it's deleted: {}", "WOW {}"),
    "unverified": ("Unconfirmed: {}", "Hearing that {}. Anyone know?", "Could it be that {}?"),
}
_REPLIES: dict[LabelName, tuple[str, ...]] = {
    "non-rumor": ("Thanks for the update", "Good to know", "Nice write-up"),
    "true": ("I saw it myself", "The radio says the same", "Stay safe everyone"),
    "false": ("This is a hoax", "That photo is years old", "Debunked already"),
    "unverified": ("Is there a source?", "Not sure about this", "Waiting for confirmation"),
}
_CLASSES = tuple(_FRAMES)
_ACCOUNTS_PER_CLASS = 400
_IN_CHARACTER = 0.45
_START = datetime(2024, 1, 1, tzinfo=UTC)


def make_sample(events: int = 48, seed: int = 0) -> Dump:
    """Each event is a few cascades on one claim. Wording and crowd both hint at its class."""
    chance = random.Random(seed)
    dump = Dump(SAMPLE_NAME)
    for number in range(events):
        label, event = _CLASSES[number % len(_CLASSES)], f"synthetic-event-{number}"
        claim = f"in {chance.choice(_PLACES)} {chance.choice(_HAPPENINGS)}"
        for copy in range(chance.randint(2, 5)):
            source = Post(
                id=f"synthetic-{number}-{copy}",
                kind="source",
                time=_START + timedelta(days=5 * number, minutes=chance.randrange(600)),
                author=_account(label, chance),
                text=chance.choice(_FRAMES[_leaning(label, chance)]).format(claim),
            )
            dump.posts += [source, *_shares(source, label, chance)]
            dump.labels.append(Label(source.id, label, by="synthetic", event=event))
    return dump


def _shares(source: Post, label: LabelName, chance: random.Random) -> Iterator[Post]:
    thread = [source]
    for number in range(chance.randint(8, 60)):
        parent = source if chance.random() < 0.7 else chance.choice(thread)
        is_reply = chance.random() < 0.3
        thread.append(
            Post(
                id=f"{source.id}-{number}",
                kind="reply" if is_reply else "repost",
                time=parent.time + timedelta(seconds=1 + int(chance.expovariate(1 / 1800))),
                root=source.id,
                parent=parent.id,
                author=_account(label, chance),
                text=chance.choice(_REPLIES[_leaning(label, chance)]) if is_reply else None,
            )
        )
        yield thread[-1]


def _leaning(label: LabelName, chance: random.Random) -> LabelName:
    return label if chance.random() < _IN_CHARACTER else chance.choice(_CLASSES)


def _account(label: LabelName, chance: random.Random) -> str:
    camp = _CLASSES.index(_leaning(label, chance))
    return f"synthetic-user-{camp + len(_CLASSES) * chance.randrange(_ACCOUNTS_PER_CLASS)}"
