"""Where each corpus is published, its checksums, and whom to credit."""

from typing import NamedTuple

_TREES = "https://www.dropbox.com/s/7ewzdrbelpmrnxu/rumdetect2017.zip?dl=1"
_EVENTS = (
    "https://raw.githubusercontent.com/jiayingwu19/PSA/b1c8be2c0d6278d66ed973a6cc804a0c7ea5bf76"
)
_NEWS = "https://github.com/KaiDMML/FakeNewsNet/archive/db2f9c0.zip"
# Its authors named it .bz2, but it is gzip.
_PHEME = "pheme.tar.gz"


class Part(NamedTuple):
    name: str
    url: str
    sha256: str
    members: str = ""
    """For a zip to unpack: the files to take. The group is each one's path in the dump."""


class Corpus(NamedTuple):
    about: str
    credit: str
    parts: list[Part]
    dump: str = ""
    """The file to read, unless that is the whole folder."""


def _twitter(name: str, size: str, trees: str, events: str, split: str) -> Corpus:
    members = rf"(?:^|/){name.lower()}/(label\.txt|source_tweets\.txt|tree/[0-9]+\.txt)$"
    extras = {f"{name}_label_All.txt": events, f"{name}_eventsep.test": split}
    return Corpus(
        f"{size} cascades in four classes, without reply texts",
        "Ma, Gao and Wong, ACL 2017. Events and split: Wu and Hooi, ECML-PKDD 2022",
        [Part("rumdetect2017.zip", _TREES, trees, members)]
        + [Part(file, f"{_EVENTS}/data/{name}/{file}", sha) for file, sha in extras.items()],
    )


def _news(name: str, size: str, sha256: str) -> Corpus:
    files = rf"News\.txt|User\.txt|{name}NewsUser\.txt|(?:Fake|Real)NewsContent/\w[\w-]*\.json"
    return Corpus(
        f"{size} news items in two classes, and who shared them",
        "Shu et al., FakeNewsNet",
        [Part("fakenewsnet.zip", _NEWS, sha256, rf"(?:^|/){name}/({files})$")],
    )


CORPORA = {
    "twitter15": _twitter(
        "Twitter15",
        "1,490",
        "a3ed2de773f084ea9a75071581fe192349c9b661515e7560b3dfbf8976688b1d",
        "df9a941df2260225017a58d089a783e64cf8384ef5747f242b9de3471c1d918f",
        "b081678ab6624bfb148ac5dc241694a2bfe00857aba1a94a48eceadcff752f1b",
    ),
    "twitter16": _twitter(
        "Twitter16",
        "818",
        "ccb6e7c488f72928a18869f258f85e02ed76c9e5ba17bdadda939f4024c34395",
        "808849df5f482592b773ca63a0780e3fc9a1f954cd017b776016556d6d299257",
        "7e2afe7be3cfa8fd6dbd3de94511e0a2a2c372109141db7e215f64a5434d96af",
    ),
    "pheme": Corpus(
        "6,425 threads of nine events in two classes, with reply texts",
        "Kochkina, Liakata and Zubiaga, 2018",
        [
            Part(
                _PHEME,
                "https://ndownloader.figshare.com/files/11767817",
                "079f6ffdbc0b367399262f101774372e5d19dd8278c33d6c97a84461a9bc58dd",
            )
        ],
        dump=_PHEME,
    ),
    "politifact": _news(
        "PolitiFact", "240", "faf53ff73d0e0bedfdc82924edf4d3a9c78ed8963bb70b82e0fd7632408f25e1"
    ),
    "buzzfeed": _news(
        "BuzzFeed", "182", "dad98bb5bfe0796b00d6a47202330de2aaf8d55d1fd4b84c023f85b73a0e30b9"
    ),
}
