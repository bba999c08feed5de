"""Small, tangled sets of posts: repeated ids, conflicting copies, cycles, orphans, erasures."""

from hypothesis import strategies as st

from models.cascade import Node
from models.classes import LABELS

IDS = ["s0", "s1", "s2", *(f"p{number}" for number in range(7))]


@st.composite
def nodes(draw):
    post_id = draw(st.sampled_from(IDS))
    usual = "source" if post_id.startswith("s") else "reply"
    kind = draw(st.sampled_from([usual] * 8 + ["source", "repost", "delete"]))
    if kind == "delete" and draw(st.booleans()):
        return Node("cy", 0, "forget")
    time, author = draw(st.integers(0, 3)), draw(st.sampled_from(["", "ann", "bo", "cy"]))
    if kind == "source":
        return Node(post_id, time, kind, post_id, "", author, draw(st.sampled_from(["", "news"])))
    root = draw(st.sampled_from(["", "", "", *IDS[:3]]))
    return Node(post_id, time, kind, root, draw(st.sampled_from(IDS)), author)


node_lists = st.lists(nodes(), max_size=30)
label_changes = st.lists(st.tuples(st.sampled_from(IDS[:3]), st.sampled_from([None, *LABELS])))
