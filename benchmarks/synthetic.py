"""Seeded cascades with PHEME's sizes and lengths, in which every post has a text of its own."""

from collections.abc import Iterator
from random import Random

from models.cascade import Node
from models.classes import FOUR_CLASSES
from models.corpus import Corpus, assemble

_PHRASE = (
    "police say the bridge is closed after a report of smoke near town hall but no one has "
    "confirmed it and people ask for any source or photo since this story seems false today"
)
WORDS = _PHRASE.split()


def make_corpus(cascades: int, seed: int) -> Corpus:
    chance = Random(seed)
    labels = {f"c{number}": FOUR_CLASSES[number % 4] for number in range(cascades)}
    nodes = (node for day, root in enumerate(labels) for node in _thread(root, day, chance))
    return Corpus(assemble(nodes), labels, {root: root for root in labels})


def _thread(root: str, day: int, chance: Random) -> Iterator[Node]:
    ids = [root, *(f"{root}-{number}" for number in range(int(chance.expovariate(1 / 16))))]
    for number, post_id in enumerate(ids):
        yield Node(
            post_id,
            time=86_400 * day + 60 * number,
            kind="reply" if number else "source",
            root=root,
            parent=chance.choice(ids[:number]) if number else "",
            author=f"u{chance.randrange(50_000)}",
            text=" ".join(chance.choices(WORDS, k=chance.randint(4, 36))),
        )
