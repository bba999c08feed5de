"""A post from the wire as the models hold it."""

from models.cascade import Node
from topics.messages import Post

MAX_TEXT_LENGTH = 512


def to_node(post: Post) -> Node:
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
    )
