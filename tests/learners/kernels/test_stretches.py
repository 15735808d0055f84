import numpy as np
import pytest

from learners.parts.neighbor_q import _update_listed, _update_stretches


@pytest.mark.parametrize("ids", ["in order", "two swapped", "shuffled"])
@pytest.mark.parametrize("alike", [1.0, np.nan])
def test_each_link_is_updated_once_with_its_own_reward(ids, alike):
    rng = np.random.default_rng(0)
    offsets = np.append(0, rng.integers(8, size=60).cumsum())
    owner, link_id = np.repeat(np.arange(60), np.diff(offsets)), np.arange(offsets[-1], dtype=np.uint32)
    if ids == "two swapped":  # With the last link, which has another reward.
        link_id[[5, -1]] = link_id[[-1, 5]]
    elif ids == "shuffled":
        rng.shuffle(link_id)
    played, common = np.repeat(np.int32([1, 0, 0]), 20), np.repeat([alike, alike, np.nan], 20)
    reward = np.where(np.isnan(common[owner]), rng.integers(-4, 4, len(owner)), common[owner])
    q, has_fallen = np.zeros((2, 400), np.float32), np.zeros(60, bool)
    outcome = offsets, link_id, played, common, reward[np.isnan(common[owner])]
    _update_stretches(q, outcome, None, (0.5, 0.0), has_fallen, 0, 60)
    _update_listed(q, outcome, None, (0.5, 0.0), has_fallen, None, 0, 60)
    assert q[played[owner], link_id].tolist() == (reward / 2).tolist() and np.abs(q).sum() == np.abs(reward).sum() / 2
    assert np.flatnonzero(has_fallen).tolist() == np.unique(owner[reward < 0]).tolist()
