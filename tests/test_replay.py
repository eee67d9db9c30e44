import numpy as np
import pytest
import torch
from conftest import new_learner
from hypothesis import given
from hypothesis import strategies as st

from mico_dqn_agent import learners
from mico_dqn_agent.data.replay import RUNNING, SUCCEEDED, TIMED_OUT, Replay, Transitions
from mico_dqn_agent.learning.experience import replay_layout
from mico_dqn_agent.runs.recipes import load_recipe

CPU = torch.device("cpu")
INPUTS = 24


def layout_of(**settings):
    recipe = load_recipe(**settings)
    return replay_layout(recipe, learners.network_of(recipe))


LAYOUT = layout_of(network="compact", teacher_weight=0)


@given(seed=st.integers(0, 1000), rows=st.integers(8, 70), n_step=st.integers(1, 5))
def test_samples_are_true_across_endings_and_the_wrap(seed, rows, n_step):
    rng, replay = np.random.default_rng(seed), Replay(60, 3, CPU, LAYOUT)
    status, rewards = rng.choice(3, (rows, 3), p=(0.7, 0.15, 0.15)), rng.normal(size=(rows, 3))
    for time in range(rows):
        row = {name: np.zeros((3, *shape)) for name, (_, shape) in LAYOUT.items()}
        row["inputs"][:, 0], row["inputs"][:, 1] = row["image"][:, 0, 0, 0], row["image"][:, 0, 1, 0] = time, range(3)
        replay.add(**{**row, "status": status[time], "reward": rewards[time], "action": np.full(3, time % 14)})
    for sample in map(Transitions._make, zip(*replay.sample_transitions(rng, 40, n_step, 0.9), strict=True)):
        start, stream = map(int, sample.inputs[:2])
        assert start >= rows - 20 and bool(sample.valid) == (status[start, stream] == RUNNING)
        end, total = start, 0.0
        while end < start + n_step and status[end, stream] == RUNNING:
            total, end = total + 0.9 ** (end - start) * rewards[end + 1, stream], end + 1
        assert sample.next_inputs[:2].tolist() == [end, stream] and sample.action == (start + 1) % 14
        assert [*sample.image[0, :2, 0], *sample.next_image[0, :2, 0]] == [start, stream, end, stream]
        assert float(sample.reward) == pytest.approx(total, abs=1e-5)
        assert float(sample.discount) == pytest.approx(0 if status[end, stream] == SUCCEEDED else 0.9 ** (end - start))


def test_no_transition_crosses_a_cut():
    replay = Replay(60, 2, CPU, LAYOUT)
    row = {name: np.zeros((2, *shape)) for name, (_, shape) in LAYOUT.items()}
    replay.add(**row | {"status": np.array([RUNNING, SUCCEEDED])})
    replay.cut_episodes()
    assert replay.latest("status").tolist() == [TIMED_OUT, SUCCEEDED]
    replay.add(**row)
    assert not replay.sample_transitions(np.random.default_rng(0), 20, 1, 0.9).valid.any()


def test_a_step_takes_at_most_4300_bytes():
    assert sum(column.bytes for column in layout_of().values()) <= 4300


def chain():
    """Two states: any action leads from the first to the second, where action 3 pays 1 and the others nothing."""
    first, second = torch.eye(INPUTS)[:2, None].expand(2, 14, INPUTS)
    action, zeros = torch.arange(14).repeat(2), torch.zeros(28)
    reward, discount = (torch.arange(28) == 17).float(), torch.tensor([0.9] * 14 + [0.0] * 14)
    labels = torch.zeros(28, 3), torch.zeros(28, 14)
    outcomes = reward, second.repeat(2, 1), discount, zeros + 1
    return Transitions(torch.cat((first, second)), *labels, action, *outcomes, *torch.zeros(2, 28, 0))


@pytest.mark.parametrize(("double", "dueling"), [(True, True), (False, False)])
def test_td_learning_alone_finds_known_values(double, dueling):
    dqn = new_learner(
        load_recipe(double=double, dueling=dueling, teacher_weight=0, head_updates=1, head_width=32)
    ).method
    batch = chain()
    for update in range(600):
        dqn.schedule(500 * update)
        dqn.train_head(*batch)
        dqn.update_target()
    q = dqn.target.head(batch.inputs[[0, 14]])[0]
    torch.testing.assert_close(q, torch.stack((torch.full((14,), 0.9), torch.eye(14)[3])), atol=0.05, rtol=0)


def test_an_episodes_last_state_teaches_no_value():
    dqn = new_learner(load_recipe(teacher_weight=0, head_updates=1)).method
    td_losses = [dqn.train_head(*chain()._replace(valid=torch.full((28,), valid)))[0] for valid in (0.0, 1.0)]
    assert td_losses[0] == 0 < td_losses[1]


def test_double_lets_the_online_network_choose():
    batch = chain()
    for double, chosen in ((True, 5), (False, 2)):
        dqn = new_learner(load_recipe(double=double)).method
        with torch.no_grad():
            dqn.online.head.values[-1].bias[1 + 5] = dqn.target.head.values[-1].bias[1 + 2] = 50
        expected = batch.reward + batch.discount * dqn.target.head(batch.next_inputs)[0][:, chosen]
        torch.testing.assert_close(dqn.td_targets(batch), expected)
