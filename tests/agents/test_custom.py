"""Users' own agents."""

import functools
import sys

import numpy as np
import pytest

import glt_env
from tests.agents.helpers import Uniform, first_legal, first_observation, one_by_one, positions


class NthLegal:
    def __init__(self, env, place=-1):
        self.env, self.place = env, place

    def act(self, observation):
        legal = np.flatnonzero(observation["action_mask"])
        return legal[self.place % len(legal)]


class OnlyAct(glt_env.Agent):
    def act(self, observation):
        return first_legal(observation)


class OnlyActBatch(glt_env.Agent):
    def act_batch(self, observations, masks):
        return masks.argmax(axis=1)


class LastCard:
    def act(self, observation):
        super().act(observation)
        return np.flatnonzero(observation["action_mask"])[-1]


class PolicyWithAct(LastCard, Uniform):
    pass


class PolicyWithProbabilities(Uniform):
    def probabilities(self, observations, masks):
        return np.eye(27)[26 - masks[:, ::-1].argmax(axis=1)]


class PolicyWithActBatch(Uniform):
    def act_batch(self, observations, masks):
        super().act_batch(observations, masks)
        return [np.flatnonzero(mask)[-1] for mask in masks]


class PolicyWithBoth(PolicyWithActBatch):
    def act(self, observation):
        return super().act(observation)


class ActAndItsBatch(OnlyAct):
    def act_batch(self, observations, masks):
        return super().act_batch(observations, masks)


def factory(env, place=0):
    return NthLegal(env, place)


@pytest.mark.parametrize(
    ("spec", "place"),
    [
        (first_legal, 0),
        (NthLegal(None), -1),
        (NthLegal, -1),
        (f"py:{__name__}:first_legal", 0),
        (f"py:{__name__}:NthLegal:place=1", 1),
        (OnlyAct, 0),
        (OnlyActBatch, 0),
        (PolicyWithAct, -1),
        (f"py:{__name__}:PolicyWithAct:sample=true", -1),
        (PolicyWithProbabilities, -1),
        (PolicyWithActBatch, -1),
        (PolicyWithBoth, -1),
        (ActAndItsBatch, 0),
        (f"py:{__name__}:factory:place=2", 2),
        (functools.partial(NthLegal, place=1), 1),
        (lambda env, seed: OnlyAct(env, seed), 0),
        (lambda: first_legal, 0),
    ],
)
def test_your_own_agent_is_what_plays_in_any_form(spec, place):
    observations, masks = positions(1)
    reference = NthLegal(None, place)
    agent, expected = glt_env.make_agent(spec, glt_env.env()), one_by_one(reference, observations, masks)
    assert one_by_one(agent, observations, masks) == expected
    assert list(agent.act_batch(observations, masks)) == expected
    assert (agent.action_probabilities(observations, masks) == np.eye(27)[expected]).all()
    played, wanted = (glt_env.match([first, "heuristic", "heuristic"], 2, num_hands=1) for first in (spec, reference))
    assert (played.moves == wanted.moves).all()


@pytest.mark.parametrize("method", ["act", "act_batch", "logits", "probabilities"])
def test_a_method_assigned_to_an_agent_is_refused_and_not_passed_over(method):
    agent = glt_env.make_agent("ppo", glt_env.env())
    setattr(agent, method, first_legal)
    with pytest.raises(ValueError, match=f"ppo has had {method} assigned to it. Override it in a subclass"):
        glt_env.evaluate(agent, games=5)


def test_a_function_that_returns_an_agent_is_told_how_to_be_a_factory():
    with pytest.raises(ValueError, match="name its first parameter env"):
        glt_env.evaluate(lambda table: NthLegal(table), games=1)


def test_a_subclass_is_told_what_it_lacks():
    class Empty(glt_env.Agent):
        pass

    class Uninitialised(OnlyAct):
        def __init__(self):
            pass

    with pytest.raises(TypeError, match="must define act"):
        glt_env.make_agent(Empty, glt_env.env())
    with pytest.raises(ValueError, match=r"super\(\).__init__"):
        glt_env.make_agent(Uninitialised, glt_env.env())


def failing_agents(error):
    def fail(*arguments):
        raise error

    def faulty(observation):
        fail()

    def subclass(base, method):
        return type("faulty", (base,), {method: fail})

    return [
        faulty,
        subclass(object, "act"),
        subclass(object, "act_batch"),
        subclass(NthLegal, "reseed"),
        subclass(glt_env.Agent, "act"),
        subclass(glt_env.Agent, "act_batch"),
        subclass(glt_env.Policy, "logits"),
        subclass(OnlyAct, "__init__"),
    ]


@pytest.mark.parametrize("kind", [KeyError, ValueError, StopIteration, SystemExit, GeneratorExit])
@pytest.mark.parametrize("form", range(8))
def test_whatever_your_code_raises_surfaces_with_the_agents_name_and_the_place(kind, form):
    with pytest.raises(kind if kind in (KeyError, ValueError) else RuntimeError) as caught:
        glt_env.evaluate(failing_agents(kind())[form], "random", games=2)
    line = failing_agents.__code__.co_firstlineno + 2
    assert caught.value.__notes__ == [f"It was raised by the agent faulty in fail, at line {line} of {__file__}."]


def test_a_module_that_fails_as_it_is_imported_says_where(tmp_path, monkeypatch):
    (tmp_path / "broken_bot.py").write_text("\nimport no_such_library\n")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    with pytest.raises(ValueError, match=r"(?s)no_such_library.*line 2 of .*broken_bot\.py"):
        glt_env.make_agent("py:broken_bot:bot", glt_env.env())


@pytest.mark.parametrize("card", [None, 1.0, -1, 27, "R7", True])
def test_your_own_agents_bad_card_is_never_repaired(card):
    with pytest.raises(glt_env.IllegalActionError, match="<lambda> chose"):
        glt_env.evaluate(lambda observation: card, games=2, on_illegal="forfeit")


def test_an_overridden_act_batch_is_checked_too():
    class Floats(glt_env.Agent):
        def act_batch(self, observations, masks):
            return masks.argmax(axis=1) + 0.5

    with pytest.raises(ValueError, match=r"the result of Floats\.act_batch"):
        glt_env.evaluate(Floats, games=2)


def test_an_illegal_card_is_passed_on_only_where_it_forfeits():
    def illegal(observation):
        return observation["action_mask"].argmin()

    (strict, seen), lenient = first_observation(), glt_env.env(on_illegal="forfeit")
    agent = glt_env.make_agent(illegal, strict)
    with pytest.raises(glt_env.IllegalActionError, match="The agent illegal chose"):
        agent.act(seen)
    for forfeiting in (glt_env.make_agent(illegal, lenient), glt_env.make_agent(agent, lenient, seed=0)):
        assert forfeiting.act(seen) == illegal(seen)
        with pytest.raises(glt_env.IllegalActionError):
            forfeiting.action_probabilities(seen["observation"][None], seen["action_mask"][None])


@pytest.mark.parametrize("features", [True, False])
def test_your_own_agent_sees_the_layout_of_the_environment_that_it_was_made_for(features):
    class Measuring(Uniform):
        def __init__(self, env):
            super().__init__(env)
            self.width = env.observation_space("player_0")["observation"].shape[0]

        def logits(self, observations, masks):
            widths.add((self.width, observations.shape[1]))
            return super().logits(observations, masks)

    widths, env = set(), glt_env.env(features=features)
    for arrays in (positions(1), positions(1, features=False)):
        glt_env.make_agent(Measuring, env).act_batch(*arrays)
        glt_env.make_agent("expert", env, policy=Measuring, worlds=1).act_batch(*arrays)
    assert widths == {env.observation_space("player_0")["observation"].shape * 2}


def test_a_policy_class_of_your_own_stays_a_policy():
    env, seen = first_observation()
    assert glt_env.make_agent(f"py:{__name__}:Uniform:sample=true", env).sample
    assert seen["action_mask"][glt_env.make_agent("expert", env, policy=Uniform, worlds=1).act(seen)]


@pytest.mark.parametrize(
    ("logits", "words"), [(np.nan, "not finite"), (np.inf, "not finite"), (-np.inf, "not finite"), ("a", "numbers")]
)
def test_bad_logits_are_refused(logits, words):
    class Bad(glt_env.Policy):
        def logits(self, observations, masks):
            return np.full(masks.shape, logits)

    with pytest.raises(ValueError, match=words):
        glt_env.evaluate(Bad, games=1)


def test_rounding_does_not_break_a_tie_in_your_own_logits():
    class Rounded(glt_env.Policy):
        def logits(self, observations, masks):
            return 3 + self.random_stream.normal(0, 1e-6, masks.shape)

    observations, masks = positions(2)
    assert (Rounded(glt_env.env(), seed=0).act_batch(observations, masks) == masks.argmax(axis=1)).all()


def test_a_subclass_may_compute_whether_it_needs_features():
    class Computed(Uniform):
        needs_features = property(lambda self: True)

    env, seen = first_observation()
    assert seen["action_mask"][Computed(env).act(seen)]
