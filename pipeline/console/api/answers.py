"""What the API answers."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from pipeline.retraining.night import Night
from pipeline.retraining.status import Outcome
from topics.messages import LabelName, Opinion, Post

Origin = Literal["store", "built in", "elsewhere"]
Risk = Annotated[float, Meta(description="The probability of `false`, `unverified` or `rumor`.")]


class Problem(Struct):
    error: str


class Status(Struct):
    ready: Annotated[bool, Meta(description="False while the view is being rebuilt.")]
    messages: Annotated[int, Meta(description="Read so far. It grows whenever the view changes.")]
    cascades: int
    classes: Annotated[tuple[str, ...], Meta(description="Those of the newest verdict.")]
    labels: Annotated[tuple[str, ...], Meta(description="The labels that the page offers.")]
    starter: Annotated[bool, Meta(description="Whether the newest verdict is a starter model's.")]
    practice: Annotated[bool, Meta(description="Under `run`, whose labels end with it.")]


class Estimate(Struct, gc=False):
    """A verdict in brief. It is the model's estimate, and no fact check."""

    label: LabelName
    probabilities: dict[str, float]
    confident: bool
    risk: Risk
    opinion: Opinion
    posts: int
    event: str
    model: str
    time: datetime


class GivenLabel(Struct):
    """A message on `labels`. A null `label` is a retraction."""

    label: LabelName | None
    by: str | None
    reason: str | None
    event: str | None
    time: datetime
    offset: int


class Entry(Struct):
    """A cascade in a list."""

    id: str
    source: Annotated[Post | None, Meta(description="Null if it is deleted, or not held.")]
    estimate: Estimate | None
    label: GivenLabel | None


class Queue(Struct):
    total: int
    entries: list[Entry]


class Event(Struct):
    id: str
    cascades: int
    posts: int
    labelled: int
    estimates: Annotated[dict[str, int], Meta(description="Cascades by their verdict's class.")]
    top: Annotated[Entry, Meta(description="Its cascade of highest priority.")]


class Events(Struct):
    total: int
    events: list[Event]


class Suggestion(Struct):
    entry: Entry
    reaches: Annotated[int, Meta(description="Unlabelled cascades that have a sharer of it.")]
    removes: Annotated[float, Meta(description="The summed fall in their crowds' uncertainty.")]


class Link(Struct):
    entry: Entry
    accounts: Annotated[int, Meta(description="How many shared both cascades.")]


class Sharer(Struct):
    id: str
    effect: float
    opinion: Opinion


class Reply(Struct):
    post: Post
    effect: float


class Dossier(Struct):
    """A cascade's verdict and what it rests on. See the `verdicts` topic for the evidence."""

    entry: Entry
    history: Annotated[list[Estimate], Meta(description="Oldest first.")]
    labels: Annotated[list[GivenLabel], Meta(description="Newest first.")]
    sharers: int
    known_sharers: int
    signals: dict[str, float]
    top_sharers: list[Sharer]
    top_replies: list[Reply]
    links: Annotated[list[Link], Meta(description="Those with the most sharers in common.")]


class Spread(Struct):
    """The posts that the model reads, by position: the source, then the others in time order."""

    parents: list[int]
    delays: Annotated[list[float], Meta(description="Seconds after the source.")]
    reposts: list[bool]
    authors: list[str]
    leanings: Annotated[list[float], Meta(description="Each author's trust less distrust.")]
    texts: dict[int, str]
    posts: Annotated[int, Meta(description="How many the console holds, later ones included.")]
    texts_full: Annotated[bool, Meta(description="Whether later posts' texts would be left out.")]


class Account(Struct):
    id: str
    opinion: Opinion
    shared: int
    labels: Annotated[dict[str, int], Meta(description="Its cascades, counted by label.")]
    entries: Annotated[list[Entry], Meta(description="Up to 200 of them, labelled ones first.")]


class Model(Struct):
    version: str
    current: bool
    serving: Annotated[bool, Meta(description="Whether it made the newest verdict.")]
    origin: Origin
    trained_on: list[str] = []
    night: Night | None = None
    problem: str | None = None


class Agreement(Struct):
    """A day's labels, against the last verdict before each."""

    day: str
    labels: int
    agreed: int


class Models(Struct):
    models: Annotated[list[Model], Meta(description="Oldest first.")]
    agreement: list[Agreement]


class StageHealth(Struct):
    name: str
    lag: Annotated[int, Meta(description="Records that it has yet to finish.")]
    stuck: Annotated[bool, Meta(description="It has work, and has not been seen to advance.")]


class Health(Struct):
    stages: list[StageHealth]
    dead_letters: int
    retraining: Annotated[Outcome | None, Meta(description="How the last `retrain` ended.")]
    retrained: Annotated[datetime | None, Meta(description="When one last ended well.")]
