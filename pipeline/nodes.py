"""A post from the wire as the models hold it, and back."""

from datetime import UTC, datetime
from typing import cast

from models.cascade import Node
from topics.messages import ERASURES, Kind, Post
from topics.times import EARLIEST, LATEST

MAX_TEXT_LENGTH = 512


def to_node(post: Post) -> Node:
    if post.kind in ERASURES:
        return Node(post.id, post.time.timestamp(), post.kind)
    is_source = post.kind == "source"
    # A repost's text only repeats its parent's.
    text = "" if post.kind == "repost" else post.text or ""
    return Node(
        post.id,
        post.time.timestamp(),
        post.kind,
        post.id if is_source else post.root or "",
        "" if is_source else post.parent or "",
        post.author or "",
        text[:MAX_TEXT_LENGTH],
        post.live,
        post.min_posts if is_source else 1,
    )


def to_post(node: Node) -> Post:
    seconds = min(max(node.time, EARLIEST.timestamp()), LATEST.timestamp())
    root, parent, author, text = (
        v or None for v in (node.root, node.parent, node.author, node.text)
    )
    kind, time = cast(Kind, node.kind), datetime.fromtimestamp(seconds, UTC)
    return Post(node.id, kind, time, root, parent, author, text, None, node.live, node.min_posts)
