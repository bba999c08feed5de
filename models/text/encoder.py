"""The two-tier text encoder: the transformer for sources, and a table of its tokens for replies."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from cachetools import LRUCache
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array
from tokenizers import Tokenizer

from models.settings import EncoderSettings
from models.text.batches import TEXTS_PER_CHUNK, Runtime, Vectors
from models.text.files import EncoderFiles
from models.text.languages import covered_by, language_of
from models.text.normalize import normalize
from models.text.runtimes import int8_runtime, torch_runtime
from models.text.saved import Embed, saved_in

CACHED_TEXTS = 100_000

Embeddings = NDArray[np.float16]


class TextEncoder:
    """Gives unit vectors, and zeros for a text with no words. A text is embedded once."""

    def __init__(
        self,
        settings: EncoderSettings,
        cache: Path,
        device: torch.device,
        saved: Path | None = None,
        runtime: Runtime | None = None,
    ) -> None:
        """With `saved`, the transformer's vectors are also kept in that folder.

        `runtime` replaces the device's usual one.
        """
        self.settings = settings
        self.hits = self.misses = 0
        self._files = EncoderFiles(settings.name, cache)
        self._tokenizer = Tokenizer.from_file(str(self._files.get("tokenizer.json", self._export)))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(settings.max_tokens)
        self._run = runtime or (
            torch_runtime(settings.name, device, torch.float16)
            if device.type == "cuda"
            else int8_runtime(self._files)
        )
        self._cache: LRUCache[tuple[bool, str], bytes] = LRUCache(CACHED_TEXTS)
        self._language_of = lru_cache(CACHED_TEXTS)(language_of)
        self.dimension = self._transform(["a"]).shape[1]
        self._in_full: Embed = self._transform
        if saved:
            name = f"{self._files.folder.name}-{device.type}-{settings.max_tokens}.sqlite"
            self._in_full = saved_in(saved / name, self._transform)

    def sources(self, texts: Sequence[str]) -> Embeddings:
        return self._embed(texts, full=True)

    def replies(self, texts: Sequence[str]) -> Embeddings:
        return self._embed(texts, full=self.settings.replies == "full")

    def covers(self, text: str) -> bool:
        """Whether the text is in one of the encoder's languages, or in none at all."""
        return self._language_of(text) in (None, *self._languages)

    def forget(self) -> None:
        """Empty the caches in memory, which hold texts."""
        self._cache.clear()
        self._language_of.cache_clear()

    def _embed(self, texts: Sequence[str], full: bool) -> Embeddings:
        # Copies that differ only in links and mentions share an entry.
        wordings = [normalize(text) for text in texts]
        found = {words: self._cache.get((full, words), b"") for words in wordings}
        found[""] = np.zeros(self.dimension, np.float16).tobytes()
        if missing := [words for words, vector in found.items() if not vector]:
            vectors = _unit((self._in_full if full else self._look_up)(missing))
            for words, vector in zip(missing, vectors, strict=True):
                found[words] = self._cache[full, words] = vector.tobytes()
        self.misses += len(missing)
        self.hits += len(texts) - len(missing)
        joined = bytearray().join(map(found.__getitem__, wordings))
        return np.frombuffer(joined, np.float16).reshape(len(texts), self.dimension)

    def _tokenize(self, texts: list[str], with_ends: bool) -> Iterator[list[int]]:
        for start in range(0, len(texts), TEXTS_PER_CHUNK):
            chunk = texts[start : start + TEXTS_PER_CHUNK]
            for text in self._tokenizer.encode_batch_fast(chunk, add_special_tokens=with_ends):
                yield text.ids

    def _transform(self, texts: list[str]) -> Vectors:
        return self._run(self._tokenize(texts, with_ends=True))

    def _look_up(self, texts: list[str]) -> Vectors:
        encoded = list(self._tokenize(texts, with_ends=False))
        starts = np.cumsum([0, *map(len, encoded)])
        tokens = np.fromiter(chain.from_iterable(encoded), np.int64, starts[-1])
        shape = (len(texts), len(self._table))
        counts = csr_array((np.ones(len(tokens), np.float32), tokens, starts), shape)
        return np.asarray(counts @ self._table)

    @cached_property
    def _languages(self) -> frozenset[str]:
        return covered_by(self._files)

    @cached_property
    def _table(self) -> Vectors:
        path = self._files.get("table.safetensors", self._distil)
        return load_file(path)["table"].astype(np.float32)

    def _distil(self, path: Path) -> None:
        """Pass each token of the vocabulary through the transformer, alone."""
        start, *end = self._tokenizer.encode("").ids
        vocabulary = range(self._tokenizer.get_vocab_size())
        table = self._run([start, token, *end] for token in vocabulary)
        # What all tokens have in common says nothing about a text.
        save_file({"table": (table - table.mean(axis=0)).astype(np.float16)}, path)

    def _export(self, path: Path) -> None:
        from models.text.transformer import export_tokenizer

        export_tokenizer(self.settings.name, path)


def _unit(vectors: Vectors) -> Embeddings:
    lengths = np.sqrt(np.vecdot(vectors, vectors))[:, None]
    # torch converts with the processor's own instruction, and NumPy without.
    return torch.from_numpy(vectors / np.maximum(lengths, 1e-12)).half().numpy()
