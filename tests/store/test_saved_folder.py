from concurrent.futures import ThreadPoolExecutor

import numpy as np

from vidgenre.store.saved_folder import Format

FORMAT = Format("model", version=1, command="vidgenre train")


def save(folder, number):
    FORMAT.save(folder, {"number": number}, {"values": np.full(1000, number)})


def test_writers_and_readers_at_once_always_meet_one_whole_model(tmp_path):
    def save_and_load(number):
        save(tmp_path, number % 3)
        content, arrays = FORMAT.load(tmp_path)
        return (arrays["values"] == content["number"]).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(save_and_load, range(80)))
    assert len(list(tmp_path.iterdir())) == 2
