"""The messages on the public topics. Their JSON Schemas are generated from these types."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

MAX_MESSAGE_BYTES = 65_536
MAX_ID_LENGTH = 256

ERASURES = ("delete", "forget")

Kind = Literal["source", "reply", "repost", "quote", "delete", "forget"]
LabelName = Literal["non-rumor", "true", "false", "unverified", "rumor"]
# On the wire, an Id may also be an integer and a Time a number.
Id = Annotated[str, Meta(title="Id", min_length=1, max_length=MAX_ID_LENGTH)]
Time = Annotated[
    datetime,
    Meta(title="Time", description="ISO 8601 (UTC if it has no offset), or seconds since 1970."),
]
MinPosts = Annotated[
    int, Meta(ge=1, le=1000, description="On a source: no verdict until there are this many posts.")
]


class Post(Struct, frozen=True, omit_defaults=True, gc=False):
    """A source post, a share of one (which needs `root` or `parent`), or an erasure.

    A `delete` names a post in `id`, and a `forget` an account.
    """

    id: Id
    kind: Kind
    time: Time
    root: Id | None = None
    parent: Id | None = None
    author: Id | None = None
    text: str | None = None
    event: Id | None = None
    live: Annotated[bool, Meta(description="From a live feed: its cascade closes sooner.")] = False
    min_posts: MinPosts = 1


class Label(Struct, frozen=True, omit_defaults=True):
    """An expert's label for the source post `id`. A null `label` retracts it."""

    id: Id
    label: LabelName | None
    time: Time | None = None
    by: str | None = None
    reason: str | None = None
    event: Id | None = None


class Opinion(Struct, frozen=True):
    """The consensus of a cascade's sharers. The three parts sum to 1."""

    trust: float
    distrust: float
    uncertainty: float


class Influence(Struct, frozen=True):
    """An account or a reply, and its part in the log-odds of the label against the runner-up."""

    id: str
    effect: float


class Evidence(Struct, frozen=True):
    """What a verdict rests on."""

    sharers: Annotated[int, Meta(description="Distinct accounts in the cascade.")]
    known_sharers: Annotated[int, Meta(description="Those who shared another labelled cascade.")]
    signals: Annotated[
        dict[str, float],
        Meta(description="Each signal's part in the log-odds of the label against the runner-up."),
    ]
    related: Annotated[int, Meta(description="Cascades with much the same story.")] = 0
    top_sharers: list[Influence] = []
    top_replies: list[Influence] = []


class Verdict(Struct, frozen=True):
    """The model's estimate for the cascade of source post `id`. The highest `revision` wins."""

    id: str
    label: LabelName
    probabilities: dict[str, float]
    confident: bool
    fade: Annotated[dict[str, float], Meta(description="FADE's own probabilities.")]
    opinion: Opinion
    posts: Annotated[int, Meta(description="Posts in the cascade, the source included.")]
    event: Annotated[str, Meta(description="The inferred event, named by its first source.")]
    evidence: Evidence
    model: str
    revision: int
    time: Annotated[datetime, Meta(description="When the verdict was made.")]


class DeadLetter(Struct, frozen=True):
    """A refused message: where it came from, why it was refused, and its bytes in base64."""

    topic: str
    partition: int
    offset: int
    reason: str
    key: bytes | None
    value: bytes | None
    truncated: Annotated[bool, Meta(description="Whether `key` or `value` was cut to fit.")]
    time: datetime
