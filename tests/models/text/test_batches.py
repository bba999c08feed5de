import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from models.text import batches


@given(st.lists(st.lists(st.integers(1, 99), min_size=1, max_size=12), min_size=1, max_size=40))
def test_each_text_gets_its_own_vector_and_no_batch_passes_the_budget(texts):
    def run(some):
        some = list(some)
        assert all(batch.ids.size <= 10 or len(batch.ids) == 1 for batch in some)
        return np.vstack([np.column_stack([b.ids.sum(1), b.mask.sum(1)]) for b in some])

    assert batches.in_batches(run, 10)(texts).tolist() == [[sum(t), len(t)] for t in texts]


def test_later_texts_are_not_read_until_the_first_are_running():
    read, read_at_first_batch = [], []

    def texts():
        for number in range(2 * batches.TEXTS_PER_CHUNK + 1):
            read.append(number)
            yield [number] * (1 + number % 3)

    def run(some):
        found = []
        for batch in some:
            read_at_first_batch.append(len(read))
            found.append(batch.ids[:, 0])
        return np.concatenate(found)

    assert batches.in_batches(run, 512)(texts()).tolist() == read
    assert read_at_first_batch[0] == batches.TEXTS_PER_CHUNK
