"""The parallel environment, the registry, and the rest of `pettingzoo.test`.

Four of its tests do not apply: max_cycles_test (no game is truncated), test_save_obs (observations are no images),
manual_control_test (no keyboard policy) and performance_benchmark (it only prints a speed).
"""

import inspect
import pickle

import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo import test as checks
from pettingzoo.utils import BaseWrapper

import glt_env
from tests.adapters.players import lowest_card
from tests.tables import every_table


@every_table
@pytest.mark.filterwarnings("error")
def test_parallel_api(options):
    checks.parallel_api_test(glt_env.parallel_env(**options, num_hands=2))


@every_table
def test_parallel_seed(options):
    checks.parallel_seed_test(lambda: glt_env.parallel_env(**options, on_illegal="forfeit"))


@every_table
@pytest.mark.filterwarnings("error")
def test_state(options):
    checks.state_test(glt_env.raw_env(**options, on_illegal="forfeit"), glt_env.parallel_env(**options))


class ArrayOnly(BaseWrapper):
    """bombardment_test fails on any dict observation, so it gets the array, and forfeits with its illegal cards."""

    def observation_space(self, agent):
        return self.env.observation_space(agent)["observation"]

    def observe(self, agent):
        return self.env.observe(agent)["observation"]


@every_table
@pytest.mark.filterwarnings("error")
@pytest.mark.skipif(
    "= env.step" in inspect.getsource(checks.bombardment_test),
    reason="this version's test expects step() to return an observation, which no AEC environment does",
)
def test_bombardment(options):
    env = ArrayOnly(glt_env.raw_env(**options, on_illegal="forfeit"))
    env.reset(seed=0)
    for agent in env.agents:
        env.action_space(agent).seed(0)
    checks.bombardment_test(env, cycles=20)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="PettingZoo has a registry from 1.27 on")
@pytest.mark.parametrize(("kind", "base"), [("aec", pettingzoo.AECEnv), ("parallel", pettingzoo.ParallelEnv)])
@pytest.mark.parametrize(("name", "game"), [("glt/good_little_tricks-v0", "glt"), ("glt/greem-v0", "greem")])
def test_registered_ids(kind, base, name, game):
    env = pettingzoo.make(kind, name, num_players=4, num_hands=2)
    assert isinstance(env, base)
    assert (env.game, env.num_players, env.num_hands) == (game, 4, 2)


@every_table
def test_a_parallel_step_is_one_aec_turn(options):
    parallel, aec = glt_env.parallel_env(**options, num_hands=2), glt_env.env(**options, num_hands=2)
    observations, infos = parallel.reset(seed=1)
    aec.reset(seed=1)
    while parallel.agents:
        agent = aec.agent_selection
        assert infos == {name: aec.infos[name] | {"on_turn": int(name == agent)} for name in aec.agents}
        card = lowest_card(observations[agent])
        observations, *flags, infos = parallel.step(dict.fromkeys(parallel.agents, "ignored") | {agent: card})
        aec.step(card)
        assert data_equivalence(observations, {name: aec.observe(name) for name in aec.agents})
        assert flags == [aec.rewards, aec.terminations, aec.truncations]
    assert all(aec.terminations.values())
    with pytest.raises(RuntimeError, match="reset"):
        parallel.step({})


def test_masks_can_be_padded_and_copied_into_the_infos():
    plain, _ = glt_env.parallel_env().reset(seed=0)
    padded, infos = glt_env.parallel_env(pad_masks=True, mask_in_info=True).reset(seed=0)
    assert data_equivalence(padded["player_0"], plain["player_0"])
    assert not plain["player_1"]["action_mask"].any()
    assert np.flatnonzero(padded["player_1"]["action_mask"]).tolist() == [0]
    assert [info["on_turn"] for info in infos.values()] == [1, 0, 0]
    assert all(np.array_equal(infos[agent]["action_mask"], padded[agent]["action_mask"]) for agent in infos)


def test_the_player_on_turn_needs_an_action():
    env = glt_env.parallel_env()
    with pytest.raises(RuntimeError, match="reset"):
        env.step({})
    env.reset(seed=0)
    with pytest.raises(ValueError, match="an action for player_0"):
        env.step({"player_1": 0})


@pytest.mark.parametrize(("seed", "distinct"), [(None, 4), (0, 1)])
def test_copies_are_dealt_their_own_games_unless_someone_chose_a_seed(seed, distinct):
    env = glt_env.parallel_env()
    env.reset(seed=seed)
    copies = [pickle.loads(pickle.dumps(env)) for _ in range(4)]
    assert len({each.reset()[0]["player_0"]["observation"].tobytes() for each in copies}) == distinct
