"""Every metric that a role keeps. `serve` gathers them from its processes."""

from prometheus_client import Counter, Gauge, Histogram

SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
SIZES = (1, 4, 16, 64, 256, 1024, 4096, 16_384)


def _gauge(name: str, description: str, *labels: str) -> Gauge:
    return Gauge(name, description, labels, multiprocess_mode="sum")


HEARTBEAT = _gauge("rumorline_heartbeat_timestamp_seconds", "When a role last ran", "role")
STAGE_READY = _gauge("rumorline_stage_ready", "1 once a stage can take work", "stage")
PROGRESS = _gauge(
    "rumorline_progress_timestamp_seconds", "When a stage last advanced, or had no work", "stage"
)
CHECKPOINTS = Counter("rumorline_checkpoints", "Checkpoints of a partition", ["stage", "result"])
STATE_BYTES = _gauge("rumorline_state_bytes", "The size of a stage's state on this disk", "stage")
RECORDS = Counter("rumorline_records", "Kafka records that a stage has read", ["stage"])
ITEMS = Counter("rumorline_items", "Posts, changes or cascades a stage has handled", ["stage"])
BATCH_SIZE = Histogram("rumorline_batch_size", "Items per batch", ["stage"], buckets=SIZES)

ACCEPTED = Counter("rumorline_accepted", "Valid input messages", ["topic"])
DEAD_LETTERS = Counter("rumorline_dead_letters", "Refused input messages", ["topic"])
WAITING_POSTS = _gauge("rumorline_waiting_posts", "Posts whose root is not known yet")
OPEN_CASCADES = _gauge("rumorline_open_cascades", "Cascades held, with or without a source")
USERS = _gauge("rumorline_users", "Accounts held by the opinion agent")
CLOSED = Counter("rumorline_closed", "Idle cascades and waiting posts that were dropped")
ORPHANS = Counter("rumorline_orphans", "Posts that were dropped without having had a source")
ERASED = Counter("rumorline_erased", "Rows of the archive that lost their text and author")
ARCHIVED = Counter("rumorline_archived", "Messages written to the archive", ["topic"])

MODEL_REFUSED = _gauge("rumorline_model_refused", "1 while the current model cannot be loaded")
MODEL = _gauge("rumorline_model_info", "1 for the model in use", "version")
ENCODER_SECONDS = Histogram("rumorline_encoder_seconds", "Encoding per batch", buckets=SECONDS)
MODEL_SECONDS = Histogram("rumorline_model_seconds", "Inference per batch", buckets=SECONDS)
TEXT_CACHE = Counter("rumorline_text_cache", "Texts by cache result", ["result"])
VERDICTS = Counter("rumorline_verdicts", "Verdicts published, revisions included", ["label"])
LATENCY = Histogram(
    "rumorline_post_to_verdict_seconds",
    "From the earliest new input behind a verdict to its publication",
    buckets=SECONDS,
)
LIVE_LABELS = Counter(
    "rumorline_live_labels", "Labels by how the verdict before them did", ["result", "confident"]
)
LIVE_ACCURACY = _gauge("rumorline_live_accuracy", "Against a model's latest labels", "version")


def count_batch(stage: str, size: int) -> None:
    ITEMS.labels(stage).inc(size)
    BATCH_SIZE.labels(stage).observe(size)
