"""The head's input: the cascades to judge, and the related ones as each of them may see them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from models.classes import Classes
from models.fusion.features import author_features, crowd_features, maturity
from models.fusion.profile import Profile
from models.fusion.related import Pairs
from models.opinions import NO_HISTORY, Floats, beliefs
from models.tree import Positions


@dataclass(frozen=True)
class Scene:
    """A table whose first lines are the judged cascades."""

    origins: Positions
    """The profile that each line comes from."""
    maturity: Floats
    shape: Floats
    accounts: Floats
    crowd_belief: Floats
    author_belief: Floats
    author_sources: Floats
    related: csr_array
    """[judged, lines]: the weight of each related line. A cascade's own weight is 1."""

    @property
    def judged(self) -> int:
        return int(self.related.shape[0])

    @property
    def story_size(self) -> Floats:
        """For each judged cascade, about how many tell its story, itself included."""
        return np.asarray(1 + self.related.sum(axis=1))

    def features(self) -> dict[str, Floats]:
        size = np.pad(np.log(self.story_size), (0, len(self.origins) - self.judged))
        return {
            "crowd": crowd_features(self.crowd_belief, self.accounts),
            "author": author_features(self.author_belief, self.author_sources),
            "shape": self.shape,
            "event": size[:, None],
        }

    def only(self, lines: Positions) -> Scene:
        """These lines, each judged with no related cascade."""
        columns = {name: value[lines] for name, value in vars(self).items() if name != "related"}
        return Scene(**columns, related=csr_array((len(lines), len(lines))))

    def without_opinions(self) -> Scene:
        nothing = np.zeros_like(self.crowd_belief)
        return replace(self, crowd_belief=nothing, author_belief=nothing)


def build_scene(
    profiles: Sequence[Profile],
    author_sources: Floats,
    rows: Positions,
    pairs: Pairs,
    classes: Classes,
    alpha: float,
) -> Scene:
    """A related cascade counts without the accounts that also shared the judged one.

    Their opinions there rest partly on the judged cascade's own label, which it must not see.
    """
    common = [
        other.known.keys()
        if judged.has_more_accounts
        else judged.accounts.intersection(other.known)
        for judged, other in zip(
            map(profiles.__getitem__, rows[pairs.judged].tolist()),
            map(profiles.__getitem__, pairs.others.tolist()),
            strict=True,
        )
    ]
    # A pair with accounts in common gets a line of its own. The other pairs share lines.
    overlaps = np.array([bool(users) for users in common], bool)
    keys = np.where(overlaps, len(profiles) + np.arange(len(common)), pairs.others)
    _, firsts, columns = np.unique(keys, return_index=True, return_inverse=True)
    origins = np.concatenate([rows, pairs.others[firsts]])
    lines = [profiles[row] for row in origins.tolist()]
    hidden = [()] * len(rows) + [common[pair] for pair in firsts.tolist()]

    authors, owners, histories = [], [], []
    for number, (line, users) in enumerate(zip(lines, hidden, strict=True)):
        authors.append(
            NO_HISTORY if line.author in users else line.known.get(line.author, NO_HISTORY)
        )
        owners += [number] * len(users)
        histories += sorted(line.known[user] for user in users)
    crowd_belief = np.array([line.belief for line in lines])
    np.subtract.at(crowd_belief, owners, beliefs(histories, classes, alpha))

    starts = np.searchsorted(pairs.judged, np.arange(len(rows) + 1))
    return Scene(
        origins=origins,
        maturity=maturity(np.array([line.span for line in lines])),
        shape=np.array([line.shape for line in lines]),
        accounts=np.array([line.size for line in lines], float),
        crowd_belief=crowd_belief,
        author_belief=beliefs(authors, classes, alpha),
        author_sources=author_sources[origins],
        related=csr_array((pairs.weights, len(rows) + columns, starts), (len(rows), len(lines))),
    )
