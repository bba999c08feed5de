"""Twitter15 and Twitter16 (Ma, Gao and Wong, 2017), with the optional files that others added."""

from pathlib import PurePosixPath

from pipeline.dumps.dump import Dump
from pipeline.dumps.files import Files
from pipeline.dumps.twitter import tables
from pipeline.dumps.twitter.replies import give_reply_texts, read_threads
from pipeline.dumps.twitter.trees import read_tree, source_time
from topics.messages import Label, Post


def locate(files: Files) -> set[PurePosixPath]:
    return {path.parent.parent for path in files.find("tree/*.txt")}


def read(files: Files, dump: Dump) -> None:
    texts = tables.source_texts(files, dump)
    labels = tables.labels(files, dump)
    events = tables.events(files, dump)
    threads = read_threads(files, dump)
    trees = {path.stem: path for path in files.find("tree/*.txt")}

    for root in sorted(trees.keys() | labels.keys() | texts.keys()):
        time = source_time(root)
        if time is None:
            dump.rejected.append(f"{trees.get(root, root)}: the name is not a tweet id")
            continue
        source = Post(root, "source", time, text=texts.get(root))
        posts = read_tree(files, trees[root], source, dump) if root in trees else [source]
        dump.repairs["missing_trees"] += root not in trees
        dump.repairs["missing_source_texts"] += root not in texts
        if root in threads:
            give_reply_texts(posts, threads[root], labels.get(root), dump)
        dump.posts.extend(posts)

    dump.labels.extend(Label(root, name, event=events.get(root)) for root, name in labels.items())
    dump.test_ids = tables.test_ids(files, dump)
    dump.repairs = +dump.repairs
