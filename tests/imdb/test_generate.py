import pytest

from samewise import imdb
from samewise.errors import InputError, LimitError


def credits(references, seed=1):
    data = imdb.generate(references, seed)
    return data.references.merge(data.truth)


@pytest.fixture(scope="module")
def large():
    return credits(100_000)


@pytest.mark.parametrize("size", [1, 2, 9, 60, 777])
def test_any_size_is_exact_and_consistent(size):
    data = imdb.generate(size, seed=size)
    table = data.references.merge(data.truth, validate="1:1")
    assert len(table) == size
    assert sorted(data.events.event_id) == sorted(set(table.event_id))
    assert not table.duplicated(["entity_id", "event_id"]).any()
    assert table.name.str.fullmatch(r"\S+( \S+)*").all()


def test_the_seed_alone_decides_the_bytes(tmp_path, command, monkeypatch):
    def files(seed, threads):
        monkeypatch.setenv("SAMEWISE_THREADS", str(threads))
        command("imdb", "generate", "--references", 3000, "--seed", seed, "--out", tmp_path)
        return [(tmp_path / f"{table}.csv").read_bytes() for table in ("references", "events", "truth")]

    assert files(1, threads=1) == files(1, threads=3) != files(2, threads=1)


@pytest.mark.parametrize("seed", range(3))
def test_a_small_set_has_namesakes_aliases_and_recurring_costars(seed):
    table = credits(2_000, seed)
    assert (table.groupby("name").entity_id.nunique() > 1).sum() >= 5
    assert (table.groupby("entity_id").name.nunique() > 1).sum() >= 15
    pairs = table.merge(table, on="event_id").query("entity_id_x < entity_id_y")
    assert (pairs.value_counts(["entity_id_x", "entity_id_y"]) >= 3).sum() >= 50


def test_the_rates_are_those_of_imdb(large):
    careers, casts = large.entity_id.value_counts(), large.event_id.value_counts()
    assert (careers == 1).mean() == pytest.approx(0.66, abs=0.02)
    assert careers.mean() == pytest.approx(7.3, rel=0.1)
    assert casts.mean() == pytest.approx(9.3, rel=0.05)
    assert careers.max() > 1000 and casts.max() > 100
    assert (large.groupby("entity_id").name.nunique() > 1).mean() == pytest.approx(0.057, abs=0.01)


def test_ids_and_row_order_say_nothing_of_the_truth(large):
    numbers = large[["ref_id", "event_id", "entity_id"]].astype(int)
    assert abs(numbers.ref_id.corr(numbers.entity_id)) < 0.02
    gaps = numbers.groupby("entity_id").event_id.agg(["min", "max", "size"]).query("size == 2")
    # Two points drawn at random from a line lie a third of it apart.
    assert (gaps["max"] - gaps["min"]).mean() / numbers.event_id.max() == pytest.approx(1 / 3, abs=0.03)


def test_sizes_out_of_range_are_refused():
    with pytest.raises(InputError, match="1 or more"):
        imdb.generate(0)
    with pytest.raises(LimitError, match="past the limit"):
        imdb.generate(10**12)
