"""PHEME (Kochkina, Liakata and Zubiaga, 2018): a folder of API v1.1 tweets for each thread."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from msgspec import Struct

from pipeline.dumps.dump import Findings
from pipeline.dumps.files import Files
from pipeline.dumps.x.tweets import Tweet, version_of
from topics.codec import label_name
from topics.messages import Kind, Label, LabelName, Post

Flag = float | str | bool | None
_SET = ("1", "1.0", "true")


class Annotation(Struct):
    is_rumour: str = ""
    misinformation: Flag = None
    true: Flag = None


def locate(files: Files) -> set[PurePosixPath]:
    """All events together are one dump."""
    return {PurePosixPath()} if files.find("source-tweet*/*.json") else set()


def read(files: Files, dump: Findings) -> None:
    reactions = defaultdict(list)
    for path in files.find("reactions/*.json"):
        reactions[path.parent.parent].append(path)
    structures = {path.parent: path for path in files.find("structure.json")}
    annotations = {path.parent: path for path in files.find("annotation.json")}

    for path in files.find("source-tweet*/*.json"):
        if not (source := _read_post(files, path, None, dump)):
            continue
        thread = path.parent.parent
        found = (_read_post(files, path, source.id, dump) for path in reactions[thread])
        replies = {post.id: post for post in found if post}
        dump.repairs["threads_without_reactions"] += not reactions[thread]
        dump.repairs["source_among_reactions"] += replies.pop(source.id, None) is not None
        structure = files.read(structures[thread]).decode("latin-1") if thread in structures else ""
        dump.posts.extend([source, *_with_parents(replies, source.id, _parents(structure), dump)])

        note = (
            files.json(annotations[thread], Annotation, dump.rejected)
            if thread in annotations
            else None
        )
        if label := _label(thread.parent.name, note, dump):
            event = re.sub("-all-rnr-threads$", "", thread.parent.parent.name.lower())
            dump.labels.append(Label(source.id, label, event=event or None))


def _read_post(files: Files, path: PurePosixPath, root: str | None, dump: Findings) -> Post | None:
    if not (tweet := files.json(path, Tweet, dump.rejected)):
        return None
    try:
        version = version_of(tweet)
    except ValueError as error:
        dump.rejected.append(f"{path}: {error}")
        return None
    # The folders say which tweet is the source, even if it answers or quotes another.
    kind: Kind = "reply" if root else "source"
    parent = version.parent if root and version.kind == "reply" else None
    return Post(version.id, kind, version.time, root, parent, version.author, version.text)


def _parents(structure: str) -> dict[str, str]:
    """Each id's parent in `structure.json`. It is scanned, as some have typographic quotes."""
    parents, opened, last = {}, [], ""
    for token in re.findall(r"[0-9]+|[{}]", structure):
        if token == "{":
            opened.append(last)
        elif token == "}":
            del opened[-1:]
        else:
            parents[last := token] = opened[-1] if opened else ""
    return parents


def _with_parents(
    replies: dict[str, Post], root: str, structure: dict[str, str], dump: Findings
) -> list[Post]:
    """A reply's parent is the one that it names, or else the structure's, or else the source."""
    posts = []
    for post in replies.values():
        named = (post.parent, structure.get(post.id), root)
        parent = next(id_ for id_ in named if id_ != post.id and (id_ in replies or id_ == root))
        dump.repairs["parent_not_in_thread"] += parent != post.parent
        dump.repairs["replies_not_in_structure"] += post.id not in structure
        posts.append(Post(post.id, "reply", post.time, root, parent, post.author, post.text))
    return posts


def _label(folder: str, note: Annotation | None, dump: Findings) -> LabelName | None:
    names = map(label_name, (folder.lower().removesuffix("s"), note.is_rumour if note else ""))
    name = next((name for name in names if name in ("rumor", "non-rumor")), None)
    if name != "rumor":
        return "non-rumor" if name else None
    if dump.classes != 4 or not note:
        return "rumor"
    is_false, is_true = (str(flag).lower() in _SET for flag in (note.misinformation, note.true))
    return "unverified" if is_false == is_true else "false" if is_false else "true"
