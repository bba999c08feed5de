"""Settings, from flags, then `RUMORLINE_*` variables, then `rumorline.toml`."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Literal, final

import msgspec
import platformdirs
from msgspec import Meta, Struct, field

from models.classes import ClassCount
from models.settings import (
    DEFAULT_ENCODER,
    Backend,
    Device,
    EncoderSettings,
    ModelSettings,
    ReplyTier,
)
from pipeline.errors import UserError
from topics.messages import MinPosts

FILE = Path("rumorline.toml")
Port = Annotated[int, Meta(ge=1, le=65_535)]


@final
class Secret:
    """Printing or logging one does not show it."""

    def __init__(self, value: str) -> None:
        self.value = value


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """Each is described in docs/commands.md."""

    home: Path = field(default_factory=lambda: platformdirs.user_data_path("rumorline"))
    cache: Path = field(default_factory=lambda: platformdirs.user_cache_path("rumorline"))
    state: Path | None = None
    storage: str | None = None
    broker: str | None = None
    tls: bool | None = None
    tls_ca: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_key_password: Secret | None = None
    sasl_mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] = "SCRAM-SHA-512"
    sasl_username: str | None = None
    sasl_password: Secret | None = None
    topic_prefix: Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{0,100}$")] = ""
    partitions: Annotated[int, Meta(ge=1, le=1024)] = 4
    retention_days: Annotated[float, Meta(gt=0, le=36_500)] = 365
    live_hours: Annotated[float, Meta(gt=0, le=876_000)] = 24
    min_posts: MinPosts = 5
    checkpoint_hours: Annotated[float, Meta(gt=0, le=720)] = 12
    session_seconds: Annotated[float, Meta(ge=2, le=30)] = 15
    stall_seconds: Annotated[float, Meta(ge=5, le=86_400)] = 300
    metrics_host: str = "127.0.0.1"
    metrics_port: Port | None = None
    console_host: str = "127.0.0.1"
    console_port: Port | None = None
    console_password: Secret | None = None
    starter: bool = True
    classes: ClassCount | None = None
    encoder: str = DEFAULT_ENCODER
    reply_encoder: ReplyTier = "table"
    device: Device = "auto"
    backend: Backend = "torch"
    batch_size: Annotated[int, Meta(ge=1)] = 256
    batch_deadline: Annotated[float, Meta(ge=0, le=60)] = 0.05
    window_days: Annotated[float, Meta(gt=0, le=36_500)] = 1825
    window_posts: Annotated[int, Meta(ge=1)] = 5_000_000
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0

    def __post_init__(self) -> None:
        if "@" in (self.broker or ""):
            raise ValueError("`broker` is host:port; use `sasl_username` and `sasl_password`")
        if bool(self.sasl_username) != bool(self.sasl_password):
            raise ValueError("`sasl_username` and `sasl_password` go together")
        if self.tls_key and not self.tls_cert:
            raise ValueError("`tls_key` needs `tls_cert`")

    @property
    def uses_tls(self) -> bool:
        """A password travels in plain text only if `tls` says so."""
        implied = self.tls_ca or self.tls_cert or self.sasl_password
        return bool(implied) if self.tls is None else self.tls

    @property
    def heartbeat_seconds(self) -> float:
        return self.session_seconds / 8

    def for_training(self) -> ModelSettings:
        folder = Path(self.encoder).expanduser()
        name = str(folder.resolve()) if folder.is_dir() else self.encoder
        return ModelSettings(EncoderSettings(name, self.reply_encoder), seed=self.seed)

    def as_variables(self) -> dict[str, str]:
        """The variables from which another process loads these same settings."""
        values = msgspec.structs.asdict(self).items()
        return {
            _variable(name): value.value if isinstance(value, Secret) else str(value)
            for name, value in values
            if value is not None
        }


def load_settings(**flags: object) -> Settings:
    try:
        values = tomllib.loads(FILE.read_text("utf-8-sig")) if FILE.exists() else {}
    except ValueError as error:
        raise UserError(f"{FILE} is not valid TOML: {error}") from None
    for name in Settings.__struct_fields__:
        if variable := os.environ.get(_variable(name)):
            values[name] = variable
    values |= {name: value for name, value in flags.items() if value is not None}
    if isinstance(mechanism := values.get("sasl_mechanism"), str):
        values["sasl_mechanism"] = mechanism.upper()
    try:
        return msgspec.convert(values, Settings, strict=False, dec_hook=_convert)
    except msgspec.ValidationError as error:
        raise UserError(f"bad setting in a flag, RUMORLINE_* variable or {FILE}: {error}") from None


def _variable(name: str) -> str:
    return f"RUMORLINE_{name.upper()}"


def _convert(kind: type, value: str) -> Path | Secret:
    return Secret(str(value)) if kind is Secret else Path(value).expanduser().resolve()
