"""Which method a sweep takes by itself, and what its temperatures share."""

import pytest

import randlang as rl

SCAN = {"N": [6, 20], "x": [0.01, 0.3], "branchings": 300, "grammars": 3, "what": "rules,entropy"}


@pytest.mark.parametrize(
    ("change", "method"),
    [({}, "fast"), ({"N": [6, 200]}, "sampled"), ({"what": None}, "sampled"), ({"grammars": 1}, "sampled")],
)
def test_the_default_is_fast_where_that_covers_the_grid(tmp_path, change, method):
    assert set(rl.sweep(**SCAN | change, out=tmp_path)["method"]) == {method}


def test_a_folder_carries_on_with_its_method(tmp_path):
    rl.sweep(**SCAN, method="sampled", out=tmp_path / "sampled")
    longer = rl.sweep(**SCAN | {"grammars": 4}, out=tmp_path / "sampled")
    assert (longer.attrs["ran"], longer.attrs["reused"]) == (4, 12)

    rl.sweep(**SCAN, out=tmp_path / "both")
    with pytest.warns(UserWarning, match="4 stored points are measured anew .* cannot measure words"):
        rl.sweep(**SCAN | {"what": "words"}, out=tmp_path / "both")
    assert rl.sweep(**SCAN | {"what": "words"}, out=tmp_path / "both").attrs["ran"] == 0
    assert rl.sweep(**SCAN, out=tmp_path / "both").attrs["ran"] == 0


def test_fast_points_are_kept_when_the_grid_grows_past_that_method(tmp_path):
    first = rl.sweep(**SCAN, out=tmp_path)
    assert rl.sweep(**SCAN | {"grammars": 1}, out=tmp_path).attrs["ran"] == 0
    wider = rl.sweep(**SCAN | {"N": [6, 20, 30, 200]}, out=tmp_path)
    assert (wider.attrs["ran"], wider.attrs["reused"]) == (12, 12)
    assert wider["hidden_entropy"][:12].equals(first["hidden_entropy"])
    assert wider["method"].tolist() == 18 * ["fast"] + 6 * ["sampled"]
    assert len(rl.read_sweep(tmp_path)) == 24


@pytest.mark.parametrize("method", ["sampled", "exact"])
def test_shared_normals_change_no_bit(tmp_path, method):
    grid = {"N": 18, "T": 50, "y": [0.05, 1], "tokens": 500, "method": method, "workers": 1}
    together = rl.sweep(**grid, x=[0.003, 0.5, 0.02, 2], grammars=12, out=tmp_path / "together")
    for x in 0.02, 2:
        alone = rl.sweep(**grid, x=x, grammars=2, out=tmp_path / str(x))
        same = together[(together["x"] == x) & (together["replica"] < 2)].reset_index(drop=True)
        assert same.equals(alone)
