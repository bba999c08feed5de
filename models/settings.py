"""What defines a model. A model stores these, and is always served with them."""

from typing import Literal

from msgspec import Struct

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

ReplyTier = Literal["table", "full"]
Backend = Literal["torch", "dgl"]
Device = Literal["auto", "cpu", "cuda"]
Split = Literal["official", "events", "future", "mixed", "replay"]
ModelName = Literal["fused", "alone", "fade", "text", "so", "prob", "date", "prior"]


class EncoderSettings(Struct, frozen=True):
    name: str = DEFAULT_ENCODER
    replies: ReplyTier = "table"
    max_tokens: int = 64


class EventSettings(Struct, frozen=True):
    similarity: float = 0.3
    window_days: float = 3.0
    context: bool = True
    """Whether a verdict draws on related cascades, and on how often its author posts."""

    @property
    def window_seconds(self) -> float:
        return self.window_days * 86_400


class FadeSettings(Struct, frozen=True):
    hidden: int = 64
    contrast_weight: float = 10.0
    """The paper's alpha."""
    bias_weight: float = 0.1
    """The paper's beta."""
    directions: int = 50
    epochs: int = 16
    max_examples: int = 12_000
    """A large training set gets fewer epochs, so that it shows no more graphs than this."""
    batch_size: int = 64
    learning_rate: float = 1e-3
    reply_dropout: float = 0.5
    """How often a training cascade is shown without reply texts, since having any leaks."""


class ModelSettings(Struct, frozen=True):
    encoder: EncoderSettings = EncoderSettings()
    events: EventSettings = EventSettings()
    fade: FadeSettings = FadeSettings()
    base_uncertainty: float = 0.1
    """SO_fnd's alpha."""
    blank_weight: float = 0.25
    """The weight, in the head's training, of a cascade's copy that has no known sharer."""
    regularization: float = 5.0
    folds: int = 3
    seed: int = 0
    may_be_confident: bool = True
    """False for a model that will meet data unlike its own, where its probabilities mislead."""
