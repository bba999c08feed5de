"""What the API is asked: query parameters and request bodies."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from topics.messages import Id, LabelName

Order = Literal["priority", "risk", "reach", "newest"]
Name = Annotated[str, Meta(max_length=100, pattern=r"\S", description="Who gives the label.")]


class Question(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class About(Question, frozen=True):
    id: Id


class Filters(Question, frozen=True):
    estimate: Annotated[LabelName, Meta(description="The verdict's class.")] | None = None
    event: Id | None = None
    confident: bool | None = None
    labelled: bool | None = None
    search: Annotated[
        str, Meta(max_length=300, description="Words of the source's text, author or id.")
    ] = ""


class Paged(Filters, frozen=True):
    offset: Annotated[int, Meta(ge=0, le=10**9)] = 0
    limit: Annotated[int, Meta(ge=1, le=200)] = 50


class Sorted(Paged, frozen=True):
    order: Annotated[Order, Meta(description="`priority` is risk times log2(1 + posts).")] = (
        "priority"
    )


class NewLabel(Question, frozen=True):
    id: Id
    label: Annotated[LabelName | None, Meta(description="Null retracts the label.")]
    by: Name
    reason: Annotated[str, Meta(max_length=1000, pattern=r"\S")]


class Undo(Question, frozen=True):
    id: Id
    offset: Annotated[int, Meta(description="That of the label to take back.")]
    by: Name
