import random
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from models.cascade import MAX_VIEW_POSTS, Cascade, Node
from models.corpus import assemble
from models.roots import RootIndex
from models.tree import climb, without_cycles
from tests.strategies import node_lists

SOURCE = Node("s", 100, "source", "s", author="ann", text="news")


def contents(nodes):
    return {root: (c.nodes, c.sharers, c.view()) for root, c in assemble(nodes).items()}


@settings(max_examples=400)
@given(node_lists, st.randoms())
def test_any_order_and_any_duplicates_give_the_same_cascades(nodes, chance):
    shuffled = nodes + chance.sample(nodes, len(nodes) // 2)
    chance.shuffle(shuffled)
    assert contents(shuffled) == contents(nodes)


@given(node_lists)
def test_no_post_is_in_two_cascades(nodes):
    ids = [post for cascade in assemble(nodes).values() for post in cascade.nodes]
    assert len(ids) == len(set(ids))


def test_a_deep_chain_that_names_only_parents_finds_its_root_in_reverse_order():
    chain = [Node(f"r{n}", n, "reply", parent=f"r{n - 1}" if n else "s") for n in range(20_000)]
    assert len(assemble([*reversed(chain), SOURCE])["s"].nodes) == 20_001


def test_a_cycle_of_parents_loses_the_root_that_an_outranked_copy_gave_it():
    late = Node("a", 2, "reply", parent="s")
    early = Node("a", 1, "reply", parent="b")
    cascades = assemble([SOURCE, late, Node("b", 3, "reply", parent="a"), early])
    assert list(cascades["s"].nodes) == ["s"]


def test_the_copy_with_text_stands():
    bare, full = Node("a", 1, "reply", "s"), Node("a", 2, "reply", "s", text="no")
    assert assemble([SOURCE, full, bare])["s"].nodes["a"] == full


def test_a_deleted_post_stays_out_and_its_replies_stay_in():
    reply = Node("a", 1, "reply", parent="s", author="bo")
    nodes = [Node("a", 5, "delete"), SOURCE, reply, Node("b", 2, "reply", parent="a"), reply]
    cascade = assemble(nodes)["s"]
    assert (set(cascade.nodes), set(cascade.sharers)) == ({"s", "b"}, {"ann"})


def test_there_is_no_view_until_the_source_arrives():
    assert assemble([Node("a", 1, "reply", "s")])["s"].view() is None


def test_a_large_cascade_is_viewed_by_its_earliest_posts_however_it_grew():
    replies = [Node(f"r{n}", 100 + n, "reply", "s", "s") for n in range(2 * MAX_VIEW_POSTS + 900)]
    cascade = Cascade("s")
    for count, node in enumerate([SOURCE, *random.Random(0).sample(replies, len(replies))]):
        cascade.place(node.id, node)
        if count % 300 == 0:
            cascade.view()
    assert cascade.view().delays[1:] == list(range(MAX_VIEW_POSTS - 1))
    cascade.place("r0", None)
    assert cascade.view().delays[1:] == list(range(1, MAX_VIEW_POSTS))
    assert cascade.view().posts == len(replies)


@given(
    st.integers(1, 20).flatmap(lambda n: st.lists(st.integers(0, n - 1), min_size=n, max_size=n))
)
def test_any_parents_become_a_tree_with_the_right_depths(parents):
    tree = without_cycles(parents)
    tops, depths = climb(tree)
    assert not tops.any()
    assert np.array_equal(depths[1:], depths[tree[1:]] + 1)


def test_only_the_nodes_on_a_cycle_move():
    assert without_cycles([0, 2, 1, 2, 0, 4]).tolist() == [0, 0, 0, 2, 0, 4]


def test_a_forgotten_account_loses_its_earlier_and_later_posts_and_their_replies_stay():
    early, late = (Node(name, 1, "reply", parent="s", author="bo") for name in ("early", "late"))
    nodes = [SOURCE, early, Node("bo", 0, "forget"), late, Node("b", 2, "reply", parent="late")]
    assert set(assemble(nodes)["s"].nodes) == {"s", "b"}


def test_a_cycle_without_a_root_is_reported_once():
    index, ring = (
        RootIndex(),
        [Node(f"r{n}", 0, "reply", parent=f"r{(n + 1) % 5}") for n in range(5)],
    )
    assert not list(index.add(ring + ring))
    assert (index.cycles, index.waiting) == ([ring[-1]], 5)


@given(
    st.lists(
        st.tuples(st.integers(0, 40), st.none() | st.integers(0, 5), st.booleans()),
        min_size=60,
        max_size=200,
    )
)
def test_the_shortlist_never_changes_a_view(steps):
    with patch.multiple("models.cascade", MAX_VIEW_POSTS=3, _SHORTLIST=6):
        grown = Cascade("s")
        grown.place("s", SOURCE)
        for number, time, look in steps:
            name = f"r{number}"
            grown.place(
                name, None if time is None else Node(name, 98 + time, "reply", "s", author=name)
            )
            if look:
                assert grown.view() == assemble(grown.nodes.values())["s"].view()
