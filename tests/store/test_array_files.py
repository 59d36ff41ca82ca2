"""On SQLite, large posted rows are kept as the file in which they arrived."""

import os
import shutil

import numpy as np
import pytest
from scipy.sparse import csr_array

from softmargin.client import Client
from softmargin.errors import CorruptVersion, InProgress, InvalidRequest
from softmargin.private_files import MappedFile
from softmargin.store.backup import back_up, restore
from softmargin.store.idempotency import Claim
from softmargin.store.integrity import verify
from tests.support.processes import eventually

POINTS = np.random.default_rng(0).normal(size=(2000, 200))


def add(store, *occasion):
    """Stores POINTS from a file in the store's folder, as a worker does."""
    (path := store.database.folder / "posted").write_bytes(bytes(64) + POINTS.tobytes())
    points = np.frombuffer(MappedFile.of(path), offset=64).reshape(POINTS.shape)
    try:
        return store.registry.add("m", b'{"a":1}', {}, {"points": points}, *occasion)
    finally:
        path.unlink()


def rows_of(store, version="latest"):
    return store.registry.training_rows(store.registry.resolve("m", version))["points"]


def files(folder):
    return list((folder / "rows").glob("*"))


def test_ten_versions_keep_one_file_and_the_last_deletion_removes_it(start_service, tmp_path):
    labels, sparse = np.where(POINTS[:, 0] > 0, 1, -1), csr_array(POINTS * (POINTS > 0))
    with Client(str(start_service(data_dir=tmp_path).base_url)) as client:
        for points, dense in ((POINTS, POINTS), (sparse, sparse.toarray())):
            with pytest.raises(InvalidRequest):
                client.train("m", points, np.ones(2000))
            versions = [client.train("m", points, labels, C=1e-4 * (1 + each)).version for each in range(10)]
            assert len(files(tmp_path)) == 1
            for version in versions[:-1]:
                client.delete_version("m", version)
            assert (tmp_path / "softmargin.db").stat().st_size < POINTS.nbytes / 3
            assert client.samples("m", offset=1990).points == dense[1990:].tolist()
            client.delete_model("m")
            assert not files(tmp_path)
    eventually(lambda: not list(tmp_path.glob("softmargin-*")))


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_narrow_numbers_are_kept_as_they_were_posted(start_service, tmp_path, form, dtype):
    points, labels = (100 * np.tile(POINTS, 2)).astype(dtype), np.where(POINTS[:, 0] > 0, 1, -1)
    with Client(str(start_service(data_dir=tmp_path).base_url)) as client:
        narrow = client.train("m", form(points), labels, C=1e-7)
        (file,) = files(tmp_path)
        assert file.stat().st_size < 1.05 * points.size * (points.itemsize + 4 * (form is csr_array))
        samples = client.samples("m", offset=1990)
        assert samples.points == points[1990:].tolist()
        assert samples.scores == pytest.approx(client.score("m", points[1990:]).scores, rel=1e-12)
        assert client.train("wide", form(points.astype(float)), labels, C=1e-7).solution == narrow.solution


def test_a_backup_holds_the_rows_of_a_file(open_store, new_store, tmp_path):
    add(store := open_store(data_dir=tmp_path / "store"))
    (file,) = files(tmp_path / "store")
    assert file.stat().st_mode == (tmp_path / "store" / "softmargin.db").stat().st_mode
    assert back_up(store.database, tmp_path / "backup.db") == (1, [])
    shutil.rmtree(tmp_path / "store" / "rows")
    restored = open_store(**new_store())
    assert restore(tmp_path / "backup.db", restored.database) == (1, [])
    np.testing.assert_array_equal(rows_of(restored), POINTS)


@pytest.mark.parametrize("harm", [os.unlink, lambda file: os.truncate(file, 1 << 20)])
def test_a_lost_or_cut_file_is_damage_and_is_not_shared(open_store, tmp_path, harm):
    add(store := open_store(data_dir=tmp_path))
    harm(*files(tmp_path))
    add(store)
    assert verify(store.database) == (2, ["the training rows of version 1 of model 'm'"])
    with pytest.raises(CorruptVersion):
        rows_of(store, "1")
    np.testing.assert_array_equal(rows_of(store), POINTS)


def test_a_file_outlasts_its_readers_and_no_longer(open_store, tmp_path, monkeypatch):
    monkeypatch.setattr("softmargin.store.disk_space._READERS_MILLISECONDS", 10)
    add(store := open_store(data_dir=tmp_path))
    with store.database.read() as reader:
        reader.exec_driver_sql("SELECT * FROM versions").all()
        store.registry.delete_model("m")
        assert files(tmp_path)
    open_store(data_dir=tmp_path)
    assert not files(tmp_path)


def test_the_file_of_a_write_that_was_not_committed_is_removed_by_the_next_start(open_store, tmp_path):
    store = open_store(data_dir=tmp_path)
    store.registry.add("m", b'{"a":1}', {}, {}, Claim("key", "body"))
    with pytest.raises(InProgress):
        add(store, Claim("key", "body"))
    assert files(tmp_path)
    open_store(data_dir=tmp_path)
    assert not files(tmp_path)


def test_rows_go_into_the_database_where_there_are_no_hard_links(open_store, tmp_path, monkeypatch):
    def refuse(*paths):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    add(store := open_store(data_dir=tmp_path))
    assert not files(tmp_path)
    np.testing.assert_array_equal(rows_of(store), POINTS)


def test_a_very_large_array_that_came_in_no_file_gets_one(open_store, tmp_path, monkeypatch):
    monkeypatch.setattr("softmargin.store.array_files._FEWEST_WRITTEN_BYTES", POINTS.nbytes)
    store = open_store(data_dir=tmp_path)
    store.datasets.add("d", b"{}", {"points": POINTS, "half": POINTS[:1000]})
    assert len(files(tmp_path)) == 1
    assert not list(tmp_path.glob("softmargin-*"))
    stored = store.datasets.rows("d")
    np.testing.assert_array_equal(stored["points"], POINTS)
    np.testing.assert_array_equal(stored["half"], POINTS[:1000])
    store.datasets.delete("d")
    eventually(lambda: not files(tmp_path))
