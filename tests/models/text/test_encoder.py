import subprocess
import sys
import time

import numpy as np
import pytest
import torch
import transformers

from models.errors import ModelError
from models.settings import DEFAULT_ENCODER, EncoderSettings
from models.text.encoder import TextEncoder
from models.text.runtimes import torch_runtime
from models.text.saved import drop_unused, saved_in

TEXTS = [
    "The bridge has collapsed, police say",
    "no",
    "Is there any source for this claim, or did somebody simply make it up this morning?",
]
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def fresh(host, **settings):
    return TextEncoder(EncoderSettings(**settings), host.cache, host.device)


def reference(name, device="cpu", dtype=torch.float32):
    tokens = transformers.AutoTokenizer.from_pretrained(name)(TEXTS)["input_ids"]
    vectors = torch_runtime(name, torch.device(device), dtype)(tokens)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def cosines(a, b):
    return (a.astype(float) * b).sum(axis=1)


def test_int8_stays_close_to_full_precision(encoder):
    assert cosines(encoder.sources(TEXTS), reference(DEFAULT_ENCODER)).min() > 0.96


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_half_precision_stays_close_to_full_precision(device):
    half = reference(DEFAULT_ENCODER, device, torch.float16)
    assert cosines(half, reference(DEFAULT_ENCODER)).min() > 0.999


def test_saved_vectors_are_not_computed_again_and_the_file_holds_no_text(tmp_path):
    asked = []

    def embed(texts):
        asked.extend(texts)
        return np.array([[len(text), 1] for text in texts], np.float32)

    path = tmp_path / "vectors.sqlite"
    saved_in(path, embed)(TEXTS[:2])
    assert saved_in(path, embed)(TEXTS[::-1])[:, 0].tolist() == [len(t) for t in TEXTS[::-1]]
    assert asked == TEXTS
    assert b"bridge" not in path.read_bytes()

    since = time.time()
    saved_in(path, embed)(TEXTS[1:])
    drop_unused(tmp_path, since)
    saved_in(path, embed)(TEXTS)
    assert asked == [*TEXTS, TEXTS[0]]


def test_a_vector_does_not_depend_on_its_batch(host):
    alone = [fresh(host).sources([text])[0] for text in TEXTS]
    assert cosines(fresh(host).sources(TEXTS), np.array(alone)).min() > 0.999


def test_a_text_is_embedded_once_whatever_its_links_and_mentions(host):
    encoder = fresh(host)
    first = encoder.replies(["this is a hoax", "@ann this is a hoax"])
    second = encoder.replies(["this is a hoax https://example.org/x", "@bo"])
    assert encoder.misses == 1
    assert np.array_equal(first, [second[0]] * 2)
    assert not second[1].any()


def test_a_vector_does_not_depend_on_the_texts_embedded_before(host):
    encoder = fresh(host)
    # Without its mention, the first text is spelt like the second.
    encoder.replies(["@ann RT the bridge is closed"])
    texts = ["RT the bridge is closed"]
    assert np.array_equal(encoder.replies(texts), fresh(host).replies(texts))


def test_the_table_keeps_meaning(encoder):
    hoax, fake, weather = encoder.replies(["this is a hoax", "fake story", "sunny weather today"])
    assert hoax @ fake > hoax @ weather + 0.2


def test_the_full_tier_embeds_replies_as_it_does_sources(host, encoder):
    assert cosines(fresh(host, replies="full").replies(TEXTS), encoder.sources(TEXTS)).min() > 0.999


def test_a_folder_with_another_architecture_works(tmp_path, host):
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    config = transformers.DistilBertConfig(
        vocab_size=len(tokenizer), n_layers=1, dim=24, hidden_dim=48
    )
    folder = str(tmp_path / "encoder")
    transformers.DistilBertModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    encoder = TextEncoder(EncoderSettings(folder), tmp_path, host.device)
    assert cosines(encoder.sources(TEXTS), reference(folder)).min() > 0.98
    assert encoder.replies(TEXTS).shape == (3, 24)


def test_the_runtime_keeps_no_telemetry(encoder, host, tmp_path):
    script = f"""
import pathlib, torch
from models.settings import EncoderSettings
from models.text.encoder import TextEncoder
TextEncoder(EncoderSettings(), pathlib.Path({str(host.cache)!r}), torch.device("cpu"))
"""
    subprocess.run([sys.executable, "-c", script], env={"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))


def test_weights_that_exist_only_as_a_pickle_are_refused(tmp_path, host):
    folder = tmp_path / "encoder"
    transformers.AutoTokenizer.from_pretrained(DEFAULT_ENCODER).save_pretrained(folder)
    transformers.BertConfig().save_pretrained(folder)
    torch.save({}, folder / "pytorch_model.bin")
    with pytest.raises(ModelError, match="safetensors"):
        TextEncoder(EncoderSettings(str(folder)), tmp_path, host.device)
