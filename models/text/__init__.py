"""Texts to vectors: a Hugging Face encoder, run in int8 on a CPU and in half precision on CUDA."""

import os

# Unless told otherwise before they are imported, both libraries report usage to their makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
