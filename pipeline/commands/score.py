from pathlib import Path

from pipeline.commands.io import check_writable, load_dump, output, write_verdicts
from pipeline.settings import Settings
from pipeline.store import ModelStore


def score(path: Path, with_labels: bool, out: Path | None, settings: Settings) -> None:
    check_writable(out)
    version = ModelStore(settings).served()
    dump = load_dump(path, settings)

    from pipeline.scoring.offline import score_cascades  # After the checks: it imports torch.

    labels = dump.latest_labels if with_labels else {}
    verdicts = score_cascades(dump.cascades, labels, version, settings)
    with output(out) as file:
        write_verdicts(verdicts, file)
