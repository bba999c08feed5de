"""The `rumorline` command. Each command imports its work when called, so help is instant."""

import re
import signal
import sys
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pipeline.processes import collect_garbage_rarely
from pipeline.reporting import EXPECTED_ERRORS, start_logging
from pipeline.settings import Settings, load_settings

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_DUMP_HELP = "A folder, archive or file: Twitter15/16, or posts.jsonl and labels.jsonl."
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}

DumpPath = Annotated[Path, Argument(metavar="DUMP", help=_DUMP_HELP)]
Out = Annotated[Path | None, Option(help="Write the verdicts to this file, as JSON Lines.")]
NoLabels = Annotated[bool, Option("--no-labels", help="Leave out the dump's labels.")]
Home = Annotated[Path | None, Option(help="The folder for state and models.")]
Broker = Annotated[str | None, Option(help="host:port of your own Kafka.")]
Encoder = Annotated[str | None, Option(help="A Hugging Face BERT-family name or folder.")]


def _settings(home: Path | None = None, **flags: object) -> Settings:
    return load_settings(home=home and str(home), **flags)


def _duration(text: str) -> timedelta:
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd])|0", text.strip().lower())
    if not match:
        raise typer.BadParameter("give a number and a unit: 90s, 30m, 24h or 2d")
    return timedelta(seconds=float(match[1]) * _UNITS[match[2]] if match[1] else 0)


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
    encoder: Encoder = None,
    home: Home = None,
    broker: Broker = None,
) -> None:
    """The whole job: train on some of a dump's events, and stream the others."""
    from pipeline.commands.run import run

    run(dump, out, _settings(home, broker=broker, encoder=encoder))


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
        str, Option(metavar="ROLE,...", help="intake, cascades, opinions, scorer.")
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
    label_delay: Annotated[
        timedelta,
        Option(parser=_duration, metavar="TIME", help="From a source to its label, if untimed."),
    ] = "24h",  # type: ignore[assignment]
    home: Home = None,
    broker: Broker = None,
) -> None:
    """Send a dump's posts and labels to Kafka, in time order."""
    from pipeline.commands.stream import replay

    replay(dump, speed, not no_labels, label_delay, _settings(home, broker=broker))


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
def inspect(
    dump: DumpPath, as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False
) -> None:
    """Count what a dump holds, and what was repaired or rejected."""
    from pipeline.commands.inspect import inspect

    inspect(dump, as_json)


@app.command()
def train(
    dumps: Annotated[list[Path], Argument(metavar="DUMP...", help=_DUMP_HELP)],
    encoder: Encoder = None,
    home: Home = None,
) -> None:
    """Train a model on every label in the dumps, and make it current."""
    from pipeline.commands.train import train

    train(dumps, _settings(home, encoder=encoder))


@app.command()
def score(dump: DumpPath, no_labels: NoLabels = False, out: Out = None, home: Home = None) -> None:
    """Give the verdicts that the stream would end with, without Kafka."""
    from pipeline.commands.score import score

    score(dump, not no_labels, out, _settings(home))


@app.command()
def sample(folder: Annotated[Path, Argument(help="Where to write it.")]) -> None:
    """Write the synthetic sample as posts.jsonl and labels.jsonl."""
    from pipeline.dumps import jsonl
    from pipeline.dumps.sample import make_sample

    jsonl.write(make_sample(), folder)


def main() -> None:
    start_logging()
    collect_garbage_rarely()
    # Being told to stop, or losing the terminal, cleans up as Ctrl-C does.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) is not signal.SIG_IGN:
            signal.signal(stop, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        app()
    except (*EXPECTED_ERRORS, OSError) as error:
        sys.exit(f"rumorline: {error}")
