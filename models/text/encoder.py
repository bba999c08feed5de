"""The two-tier text encoder: the transformer for sources, and a table of its tokens for replies."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from cachetools import LRUCache
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array
from tokenizers import Tokenizer

from models.settings import EncoderSettings
from models.text.files import EncoderFiles
from models.text.normalize import normalize
from models.text.runtimes import Vectors, int8_runtime, torch_runtime
from models.text.saved import Embed, saved_in

CACHED_TEXTS = 100_000
TOKENS_PER_BATCH = {"cpu": 512, "cuda": 32_768}

Embeddings = NDArray[np.float16]


class TextEncoder:
    """Gives unit vectors, and zeros for a text with no words. A text is embedded once."""

    def __init__(
        self,
        settings: EncoderSettings,
        cache: Path,
        device: torch.device,
        saved: Path | None = None,
    ) -> None:
        """With `saved`, the transformer's vectors are also kept in that folder."""
        self.settings = settings
        self.hits = self.misses = 0
        self._files = EncoderFiles(settings.name, cache)
        self._tokenizer = Tokenizer.from_file(str(self._files.get("tokenizer.json", self._export)))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(settings.max_tokens)
        self._batch_tokens = TOKENS_PER_BATCH[device.type]
        self._run = (
            torch_runtime(settings.name, device, torch.float16)
            if device.type == "cuda"
            else int8_runtime(self._files)
        )
        self._cache: LRUCache[tuple[bool, str], Embeddings] = LRUCache(CACHED_TEXTS)
        self.dimension = self._transform(["a"]).shape[1]
        self._in_full: Embed = self._transform
        if saved:
            name = f"{self._files.folder.name}-{device.type}-{settings.max_tokens}.sqlite"
            self._in_full = saved_in(saved / name, self._transform)

    def sources(self, texts: Sequence[str]) -> Embeddings:
        return self._embed(texts, full=True)

    def replies(self, texts: Sequence[str]) -> Embeddings:
        return self._embed(texts, full=self.settings.replies == "full")

    def forget(self) -> None:
        """Empty the cache in memory, which holds texts."""
        self._cache.clear()

    def _embed(self, texts: Sequence[str], full: bool) -> Embeddings:
        vectors = np.zeros((len(texts), self.dimension), np.float16)
        missing: dict[str, list[int]] = {}
        # Copies that differ only in links and mentions share an entry.
        for row, words in enumerate(map(normalize, texts)):
            if (known := self._cache.get((full, words))) is not None:
                vectors[row] = known
            elif words:
                missing.setdefault(words, []).append(row)
        if missing:
            embed = self._in_full if full else self._look_up
            for (words, rows), vector in zip(missing.items(), embed(list(missing)), strict=True):
                vectors[rows] = self._cache[full, words] = _unit(vector)
        self.misses += len(missing)
        self.hits += len(texts) - len(missing)
        return vectors

    def _transform(self, texts: list[str]) -> Vectors:
        return self._run_sorted([text.ids for text in self._tokenizer.encode_batch_fast(texts)])

    def _run_sorted(self, texts: list[list[int]]) -> Vectors:
        """Run batches of similar length, so that little of each is padding."""
        order = np.argsort([-len(tokens) for tokens in texts], kind="stable")
        batches, start = [], 0
        while start < len(order):
            width = len(texts[order[start]])
            rows = order[start : start + max(1, self._batch_tokens // width)]
            ids, mask = np.zeros((2, len(rows), width), np.int64)
            for line, row in enumerate(rows):
                ids[line, : len(texts[row])] = texts[row]
                mask[line, : len(texts[row])] = 1
            batches.append(self._run(ids, mask))
            start += len(rows)
        return np.concatenate(batches)[np.argsort(order)]

    def _look_up(self, texts: list[str]) -> Vectors:
        encoded = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        tokens = [token for text in encoded for token in text.ids]
        starts = np.cumsum([0, *map(len, encoded)])
        shape = (len(texts), len(self._table))
        counts = csr_array((np.ones(len(tokens), np.float32), tokens, starts), shape)
        return np.asarray(counts @ self._table)

    @cached_property
    def _table(self) -> Vectors:
        path = self._files.get("table.safetensors", self._distil)
        return load_file(path)["table"].astype(np.float32)

    def _distil(self, path: Path) -> None:
        """Pass each token of the vocabulary through the transformer, alone."""
        start, *end = self._tokenizer.encode("").ids
        vocabulary = range(self._tokenizer.get_vocab_size())
        table = self._run_sorted([[start, token, *end] for token in vocabulary])
        # What all tokens have in common says nothing about a text.
        save_file({"table": (table - table.mean(axis=0)).astype(np.float16)}, path)

    def _export(self, path: Path) -> None:
        from models.text.transformer import export_tokenizer

        export_tokenizer(self.settings.name, path)


def _unit(vector: Vectors) -> Embeddings:
    return (vector / max(float(np.linalg.norm(vector)), 1e-12)).astype(np.float16)
