"""Twitter15 and Twitter16 (Ma, Gao and Wong, 2017), with the optional files that others added."""

from pathlib import PurePosixPath

from pipeline.dumps.dump import Findings
from pipeline.dumps.files import Files
from pipeline.dumps.twitter.hydrated import give_hydrated_texts, open_hydrated
from pipeline.dumps.twitter.replies import give_reply_texts, read_threads
from pipeline.dumps.twitter.tables import Tables
from pipeline.dumps.twitter.trees import read_tree
from pipeline.dumps.x.threads import Threads
from pipeline.dumps.x.tweets import time_in_id
from topics.messages import Label, Post


def locate(files: Files) -> set[PurePosixPath]:
    return {path.parent.parent for path in files.find("tree/*.txt")}


def read(files: Files, dump: Findings) -> None:
    with open_hydrated(files, dump) as hydrated:
        _read(files, hydrated, dump)


def _read(files: Files, hydrated: Threads, dump: Findings) -> None:
    trees = {path.name.partition(".")[0]: path for path in files.find("tree/*.txt")}
    tables = Tables(files, dump, trees)
    texts, labels, events = tables.source_texts(), tables.labels(), tables.events()
    threads = read_threads(files, dump)

    roots = trees.keys() | (labels.keys() & texts.keys())
    for root in sorted((labels.keys() | texts.keys()) - roots):
        table, other = (
            ("label.txt", "source text") if root in labels else ("source_tweets.txt", "label")
        )
        dump.rejected.append(f"{table}: {root} has neither a tree nor a {other}")
    for root in sorted(roots):
        time = time_in_id(root)
        if time is None:
            dump.rejected.append(f"{trees.get(root, root)}: the name is not a tweet id")
            continue
        source = Post(root, "source", time, text=texts.get(root))
        posts = read_tree(files, trees[root], source, dump) if root in trees else [source]
        dump.repairs["missing_trees"] += root not in trees
        give_hydrated_texts(posts, hydrated, dump)
        dump.repairs["missing_source_texts"] += not posts[0].text
        if root in threads:
            give_reply_texts(posts, threads[root], labels.get(root), dump)
        dump.posts.extend(posts)
        if root in labels:
            dump.labels.append(Label(root, labels[root], event=events.get(root)))

    dump.test_ids = tables.test_ids() & roots
