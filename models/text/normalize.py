import html
import re

# Twitter15/16 has the word URL in place of each link.
_NOISE = re.compile(r"https?://\S+|\bURL\b|^(?i:RT)\b|@\w+(?:\.\w+)*:?")


def normalize(text: str) -> str:
    """Drop links and mentions, which name a source or an account rather than make a claim."""
    return " ".join(_NOISE.sub(" ", html.unescape(text)).split())
