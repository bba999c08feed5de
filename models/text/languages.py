"""Which languages an encoder covers, and which one a text is in."""

import logging
import re
from functools import cache
from pathlib import Path

from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]

from models.settings import DEFAULT_ENCODER
from models.text.files import EncoderFiles
from models.text.normalize import normalize

log = logging.getLogger(__name__)

ENGLISH = frozenset({"en"})


def language_of(text: str) -> str | None:
    """An ISO 639 code, or None for a text with no words."""
    # Tags are mostly names and abbreviations, which pass for another language.
    words = " ".join(word for word in normalize(text).lower().split() if word[0] != "#")
    words = words or normalize(text).lower().replace("#", "")
    return str(_identifier().classify(words)[0]) if any(map(str.isalpha, words)) else None


def covered_by(files: EncoderFiles) -> frozenset[str]:
    """Those on the encoder's model card, or else English."""
    if files.name == DEFAULT_ENCODER:
        return ENGLISH

    def save(path: Path) -> None:
        from huggingface_hub import ModelCard

        card = Path(files.name, "README.md") if Path(files.name).is_dir() else files.name
        facts = ModelCard.load(card, ignore_metadata_errors=True).data
        path.write_text(f"{facts.get('language') or 'en'} {facts.get('language_bcp47') or ''}")

    try:
        tags = files.get("languages.txt", save).read_text().lower()
    except (OSError, ValueError) as error:
        log.warning("Taking %s to cover only English, without its card: %s", files.name, error)
        return ENGLISH
    return frozenset(re.findall(r"([a-z]+)[\w-]*", tags))


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)
