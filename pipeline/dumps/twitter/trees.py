"""A `tree/ID.txt` edge list, repaired into a tree. The rules are in docs/dumps.md."""

import re
from collections import Counter
from datetime import timedelta
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePosixPath

from msgspec.structs import replace

from models.tree import without_cycles
from pipeline.dumps.dump import Findings
from pipeline.dumps.files import Files
from topics.messages import Post

Share = tuple[float, str, str]
"""Minutes after the source, user, tweet."""
Parents = dict[Share, set[Share]]

_FIELD = r"""\s*['"]?(%s)['"]?\s*"""
_USER = _FIELD % r"\w{1,64}"
_SHARE = rf"\[{_USER}[,;]{_USER}[,;]{_FIELD % r'-?[0-9]{1,8}(?:[.][0-9]{1,20})?'}\]"
_EDGE = re.compile(rf"{_SHARE}\s*->\s*{_SHARE}")


def tweet_of(post: Post) -> str:
    """The tweet id in a node's id."""
    return post.id.split(":")[2] if post.root else post.id


def read_tree(files: Files, path: PurePosixPath, source: Post, dump: Findings) -> list[Post]:
    """The cascade's posts in time order, with the source first."""
    parents, named_root = _read_edges(files, path, dump)
    if not parents:
        dump.repairs["missing_trees"] += 1
        return [source]
    top = _find_source(parents, named_root, source.id, dump.repairs)
    shares = [top, *sorted(parents.keys() - {top})]
    tree = _choose_parents(shares, parents, dump.repairs)

    root = source.id
    ids = [root, *(f"{root}:{user}:{tweet}:{delay}" for delay, user, tweet in shares[1:])]
    posts = [replace(source, author=top[1])]
    for post_id, (delay, user, tweet), parent in zip(ids[1:], shares[1:], tree[1:], strict=True):
        time = source.time + timedelta(minutes=max(delay, 0))
        is_repost = tweet in (root, top[2])
        posts.append(
            Post(post_id, "repost" if is_repost else "reply", time, root, ids[parent], user)
        )
    dump.repairs["negative_delays"] += sum(delay < 0 for delay, _, _ in shares)
    return posts


def _read_edges(files: Files, path: PurePosixPath, dump: Findings) -> tuple[Parents, Share | None]:
    """Every node with the parents named for it, and the node on the ROOT line."""
    parents: Parents = {}
    edges: list[tuple[Share, Share]] = []
    named_root = None
    for number, line in files.lines(path):
        match = _EDGE.match(line)
        if not match:
            dump.rejected.append(f"{path}:{number}: expected ['user', 'tweet', 'minutes']->[...]")
            continue
        parent_user, parent_tweet, parent_delay, user, tweet, delay = match.groups()
        child = (float(delay), user, tweet)
        if parent_user.upper() != "ROOT":
            edges.append(((float(parent_delay), parent_user, parent_tweet), child))
            continue
        parents[child] = set()
        if named_root is None:
            named_root = child
            dump.repairs["root_line_not_first"] += bool(edges)

    distinct = set(edges)
    dump.repairs["duplicate_edges"] += len(edges) - len(distinct)
    dump.repairs["self_loops"] += sum(parent == child for parent, child in distinct)
    for parent, child in distinct:
        parents.setdefault(parent, set())
        if parent != child:
            parents.setdefault(child, set()).add(parent)
    return parents, named_root


def _find_source(
    parents: Parents, named_root: Share | None, root: str, repairs: Counter[str]
) -> Share:
    """The label and text belong to the tweet that names the file, so that is the source."""
    if named_root and named_root[2] == root:
        return named_root
    repairs["root_id_differs" if named_root else "missing_root_lines"] += 1
    own = [share for share in parents if share[2] == root]
    return min(own) if own else named_root or min(parents)


def _choose_parents(shares: list[Share], parents: Parents, repairs: Counter[str]) -> list[int]:
    """Each node's earliest named parent that is not later than itself, or else the source."""
    position = {share: index for index, share in enumerate(shares)}
    tree = []
    several = too_late = 0
    for share in shares:
        named = parents[share]
        earliest = min(named, default=shares[0])
        tree.append(position[earliest] if earliest[0] <= share[0] else 0)
        several += len(named) > 1
        if len(named) > 1 or earliest[0] > share[0]:
            too_late += sum(parent[0] > share[0] for parent in named)
    repairs["nodes_with_several_parents"] += several
    repairs["children_before_parents"] += too_late
    repairs["trees_with_cycles"] += _has_cycle(parents)
    return [int(parent) for parent in without_cycles(tree)]


def _has_cycle(parents: Parents) -> bool:
    inner = set().union(*parents.values())
    try:
        TopologicalSorter({share: parents[share] for share in inner}).prepare()
    except CycleError:
        return True
    return False
