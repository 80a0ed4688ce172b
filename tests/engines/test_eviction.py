import os
import time

import pytest

from oddsmith.files import evict


@pytest.mark.parametrize(
    ("limits", "kept"),
    [({"days": 2.5}, 3), ({"size": 45}, 4), ({"count": 6}, 6), ({"count": 4}, 2), ({}, 6)],
)
def test_the_oldest_files_go_first(tmp_path, limits, kept):
    for age in range(6):
        (file := tmp_path / str(age)).write_bytes(bytes(10))
        os.utime(file, (time.time() - age * 86_400,) * 2)
    evict(tmp_path, **limits)
    assert sorted(int(file.name) for file in tmp_path.iterdir()) == list(range(kept))
