"""The `rumorline` command. Each command imports its work when called, so help is instant."""

import os
import re
import signal
import sys
from contextlib import suppress
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from models.settings import ModelName, Split
from pipeline.processes import collect_garbage_rarely
from pipeline.reporting import EXPECTED_ERRORS, start_logging
from pipeline.settings import Settings, load_settings

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
models = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(models, name="models", help="List the stored models, and choose the current one.")
ingest = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(ingest, name="ingest", help="Follow a live network.")
data = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(data, name="data", help="List and download the public corpora.")

_DUMP_HELP = "A folder, archive or file of posts, or - for standard input."
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def _duration(text: str) -> timedelta:
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd])|0", text.strip().lower())
    if not match:
        raise typer.BadParameter("give a number and a unit: 90s, 30m, 24h or 2d")
    return timedelta(seconds=float(match[1]) * _UNITS[match[2]] if match[1] else 0)


DumpPath = Annotated[Path, Argument(metavar="DUMP", help=_DUMP_HELP)]
Out = Annotated[Path | None, Option(help="Write the verdicts here: JSON Lines, or a .csv.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
NoLabels = Annotated[bool, Option("--no-labels", help="Leave out the dump's labels.")]
Home = Annotated[Path | None, Option(help="The folder for state and models.")]
Broker = Annotated[str | None, Option(help="host:port of your own Kafka.")]
Encoder = Annotated[str | None, Option(help="A Hugging Face BERT-family name or folder.")]
Classes = Annotated[
    int | None, Option(metavar="2|4", help="2 merges the kinds of rumour; 4 tells PHEME's apart.")
]
Seeds = Annotated[int, Option(min=1, max=1000, help="Repeat with this many seeds.")]
Reports = Annotated[
    Path | None, Option("--out", metavar="FOLDER", help="Default: `reports` in the home.")
]
LabelDelay = Annotated[
    timedelta,
    Option(parser=_duration, metavar="TIME", help="From a source to its label, if untimed."),
]


def _settings(home: Path | None = None, **flags: object) -> Settings:
    return load_settings(home=home and str(home), **flags)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("rumorline"))
        raise typer.Exit


@app.callback()
def rumorline(
    _: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """A streaming rumour detector: reply cascades in, verdicts out, on Apache Kafka."""


@app.command()
def run(
    dump: Annotated[
        Path | None, Argument(help=f"{_DUMP_HELP} Default: a synthetic sample.")
    ] = None,
    out: Out = None,
    console: Annotated[bool, Option("--console", help="Then keep the console open.")] = False,
    encoder: Encoder = None,
    classes: Classes = None,
    home: Home = None,
    broker: Broker = None,
) -> None:
    """The whole job: train on some of a dump's events, and stream the others."""
    from pipeline.commands.run import run

    run(dump, out, console, _settings(home, broker=broker, encoder=encoder, classes=classes))


@app.command()
def broker(
    port: Annotated[int | None, Option(min=1, max=65_535, help="Default: 9092 if free.")] = None,
    home: Home = None,
) -> None:
    """Run Apache Kafka on loopback, in the foreground."""
    from pipeline.commands.serve import broker

    broker(port, _settings(home))


@app.command()
def serve(
    only: Annotated[
        str, Option(metavar="ROLE,...", help="intake, cascades, opinions, scorer, archiver.")
    ] = "",
    metrics_port: Annotated[int | None, Option(help="Default: 9464 if free.")] = None,
    home: Home = None,
    broker: Broker = None,
) -> None:
    """Run the pipeline's roles. Start it again, anywhere, to scale out."""
    from pipeline.commands.serve import serve

    roles = only.lower().replace(",", " ").split()
    serve(roles, _settings(home, broker=broker, metrics_port=metrics_port))


@app.command()
def replay(
    dump: DumpPath,
    speed: Annotated[
        float | None, Option(min=1e-6, help="Times real time. Default: full speed.")
    ] = None,
    no_labels: NoLabels = False,
    label_delay: LabelDelay = "24h",  # type: ignore[assignment]
    classes: Classes = None,
    home: Home = None,
    broker: Broker = None,
) -> None:
    """Send a dump's posts and labels to Kafka, in time order."""
    from pipeline.commands.stream import replay

    replay(dump, speed, not no_labels, label_delay, _settings(home, broker=broker, classes=classes))


@app.command()
def verdicts(
    follow: Annotated[bool, Option("--follow", help="Go on with new verdicts.")] = False,
    wait: Annotated[bool, Option("--wait", help="First let the input so far be scored.")] = False,
    timeout: Annotated[
        float, Option(min=0, help="Seconds that --wait allows without progress.")
    ] = 60,
    out: Out = None,
    home: Home = None,
    broker: Broker = None,
) -> None:
    """Print the latest verdict for each cascade, as JSON Lines."""
    from pipeline.commands.stream import verdicts

    verdicts(follow, wait, timeout, out, _settings(home, broker=broker))


@app.command()
def console(
    host: Annotated[
        str | None, Option(help="Default: loopback. Any other needs `console_password`.")
    ] = None,
    port: Annotated[int | None, Option(help="Default: 8464 if free.")] = None,
    home: Home = None,
    broker: Broker = None,
) -> None:
    """Serve the analyst's page: review verdicts, and label cascades."""
    from pipeline.commands.console import console

    console(_settings(home, broker=broker, console_host=host, console_port=port))


@app.command()
def forget(
    ids: Annotated[list[str], Argument(metavar="ACCOUNT...", help="As in a post's `author`.")],
    posts: Annotated[bool, Option("--posts", help="The ids are posts, not accounts.")] = False,
    home: Home = None,
    broker: Broker = None,
) -> None:
    """Erase accounts and all their posts, past and future. This cannot be undone."""
    from pipeline.commands.stream import forget

    forget(ids, "delete" if posts else "forget", _settings(home, broker=broker))


@app.command()
def dead_letters(
    edited: Annotated[
        Path | None, Argument(metavar="[FILE]", help="For --redrive: a listing that you mended.")
    ] = None,
    redrive: Annotated[bool, Option("--redrive", help="Send again those that now pass.")] = False,
    out: Annotated[Path | None, Option(help="Write the listing to this file.")] = None,
    home: Home = None,
    broker: Broker = None,
) -> None:
    """List the refused messages as JSON Lines, or send them again."""
    from pipeline.commands.dead_letters import list_letters, redrive_letters

    if (out if redrive else edited) is not None:
        raise typer.BadParameter("use --out F to list, and --redrive F to send again")
    settings = _settings(home, broker=broker)
    if redrive:
        redrive_letters(edited, settings)
    else:
        list_letters(out, settings)


@app.command()
def inspect(
    dump: DumpPath,
    as_json: AsJson = False,
    classes: Classes = None,
) -> None:
    """Count what a dump holds, and what was repaired or rejected."""
    from pipeline.commands.inspect import inspect

    inspect(dump, as_json, _settings(classes=classes))


@app.command()
def train(
    dumps: Annotated[list[Path], Argument(metavar="DUMP...", help=_DUMP_HELP)],
    encoder: Encoder = None,
    classes: Classes = None,
    home: Home = None,
) -> None:
    """Train a model on every label in the dumps, and make it current."""
    from pipeline.commands.train import train

    train(dumps, _settings(home, encoder=encoder, classes=classes))


@app.command()
def score(
    dump: DumpPath,
    no_labels: NoLabels = False,
    out: Out = None,
    classes: Classes = None,
    home: Home = None,
) -> None:
    """Give the verdicts that the stream would end with, without Kafka."""
    from pipeline.commands.score import score

    score(dump, not no_labels, out, _settings(home, classes=classes))


@app.command()
def evaluate(
    dump: DumpPath,
    split: Annotated[
        Split | None,
        Option(case_sensitive=False, help="Default: official if the dump has it, else events."),
    ] = None,
    model: Annotated[ModelName, Option(case_sensitive=False)] = "fused",
    seeds: Seeds = 3,
    early: Annotated[bool, Option("--early", help="Also judge each cascade when young.")] = False,
    no_replies: Annotated[bool, Option("--no-replies", help="Leave out reply texts.")] = False,
    label_delay: LabelDelay = "24h",  # type: ignore[assignment]
    predictions: Annotated[
        Path | None, Option(help="Write the first seed's labels to this file, as JSON Lines.")
    ] = None,
    out: Reports = None,
    encoder: Encoder = None,
    classes: Classes = None,
    home: Home = None,
) -> None:
    """Train and test on a labelled dump, and report how far to trust the verdicts."""
    from pipeline.commands.evaluate import Request, evaluate

    request = Request(dump, split, model, seeds, early, not no_replies, label_delay)
    evaluate(request, predictions, out, _settings(home, encoder=encoder, classes=classes))


@app.command()
def reproduce(
    paper: Annotated[Literal["fade", "so"], Argument(case_sensitive=False)],
    dump: DumpPath,
    seeds: Seeds = 10,
    epochs: Annotated[int, Option(min=1, max=10_000, help="For FADE.")] = 100,
    encoder: Annotated[str | None, Option(help="Default for FADE: bert-base-uncased.")] = None,
    out: Reports = None,
    home: Home = None,
) -> None:
    """Repeat the experiments of the FADE paper or the SO_fnd talk."""
    from pipeline.commands.evaluate import reproduce

    reproduce(paper, dump, seeds, epochs, encoder, out, _settings(home))


@app.command()
def retrain(
    schedule: Annotated[
        str | None, Option(metavar="CRON", help="Keep running, and retrain at these local times.")
    ] = None,
    window_days: Annotated[
        float | None, Option(help="How far back from the newest source. Default: 1825.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Train even without new labels.")] = False,
    encoder: Encoder = None,
    classes: Classes = None,
    home: Home = None,
) -> None:
    """Train on the archive's earlier events, and promote the model if later ones bear it out."""
    settings = _settings(home, window_days=window_days, encoder=encoder, classes=classes)
    if schedule is None:
        from pipeline.retraining.job import run_once

        run_once(settings, force)
    elif force:
        raise typer.BadParameter("--force is for a single run, not for --schedule")
    else:
        from pipeline.retraining.schedule import run_on_schedule

        with suppress(KeyboardInterrupt):
            run_on_schedule(schedule, settings)


@app.command()
def backtest(
    dump: DumpPath,
    label_delay: LabelDelay = "24h",  # type: ignore[assignment]
    out: Reports = None,
    encoder: Encoder = None,
    classes: Classes = None,
    home: Home = None,
) -> None:
    """Live through a dump in time order, with nightly retraining and with a frozen model."""
    from pipeline.commands.evaluate import backtest

    backtest(dump, label_delay, out, _settings(home, encoder=encoder, classes=classes))


@models.command("list")
def list_models(as_json: AsJson = False, home: Home = None) -> None:
    """List the stored models, oldest first. A star marks the current one."""
    from pipeline.commands.models import list_models

    list_models(as_json, _settings(home))


@models.command()
def promote(version: Annotated[str, Argument(metavar="VERSION")], home: Home = None) -> None:
    """Make a stored model current, whatever the gate said."""
    from pipeline.commands.models import promote

    promote(version, _settings(home))


@models.command()
def rollback(home: Home = None) -> None:
    """Go back to the model that was current before this one."""
    from pipeline.commands.models import rollback

    rollback(_settings(home))


@ingest.command()
def bluesky(
    lang: Annotated[
        list[str] | None, Option(metavar="CODE,...", help="Keep sources in these languages.")
    ] = None,
    keyword: Annotated[
        list[str] | None, Option(metavar="WORDS,...", help="Keep sources with one of these.")
    ] = None,
    min_posts: Annotated[
        int | None, Option(help="Score a cascade once it has this many. Default: 5.")
    ] = None,
    url: Annotated[str | None, Option(help="Jetstream, v1 or v2. Default: Bluesky's own.")] = None,
    home: Home = None,
    broker: Broker = None,
) -> None:
    """Send Bluesky's posts to Kafka as they come, from where the last run stopped."""
    from pipeline.commands.ingest import ingest_bluesky

    settings = _settings(home, broker=broker, min_posts=min_posts)
    ingest_bluesky(url, lang or [], keyword or [], settings)


@data.command("list")
def list_corpora() -> None:
    """List the corpora, with whom to credit."""
    from pipeline.commands.data import list_corpora

    list_corpora()


@data.command()
def get(
    name: Annotated[str, Argument(metavar="NAME", help="As in `rumorline data list`.")],
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Default: `data` in the cache.")
    ] = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="A folder that has the same downloads.")
    ] = None,
) -> None:
    """Download a corpus, check it, and print the path of the dump."""
    from pipeline.commands.data import get

    get(name, out, mirror, _settings())


@app.command()
def sample(folder: Annotated[Path, Argument(help="Where to write it.")]) -> None:
    """Write the synthetic sample as posts.jsonl and labels.jsonl."""
    from pipeline.dumps import jsonl
    from pipeline.dumps.sample import make_sample

    jsonl.write(make_sample(), folder)


def main() -> None:
    start_logging()
    collect_garbage_rarely()
    # On cores shared with `serve`, OpenMP threads that spin make training several times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Being told to stop, or losing the terminal, cleans up as Ctrl-C does.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) is not signal.SIG_IGN:
            signal.signal(stop, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        app()
    except (*EXPECTED_ERRORS, OSError) as error:
        sys.exit(f"rumorline: {error}")


if __name__ == "__main__":
    main()
