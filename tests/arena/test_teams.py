"""Matches in games with passes, bids and teams."""

import numpy as np
import pytest

import glt_env

SPADES = {"game": "spades", "num_hands": 2}


def lowest(observation):
    return observation["action_mask"].argmax()


def reneges_with_the_ace_of_spades(observation):
    legal = np.flatnonzero(observation["action_mask"])
    return 0 if legal.tolist() == [51] else legal[0]


def paid_to_each_agent(played, reward, last_move=lambda env: None):
    """[games, agents]: what the environment pays for the match's moves, averaged over the rotations."""
    env, (games, players) = glt_env.env(**played.options | {"reward": reward}), played.moves.shape[:2]
    paid = np.zeros((games, players))
    for game, rotation in np.ndindex(games, players):
        env.reset(seed=played.seeds[game])
        for action in played.moves[game, rotation]:
            if not any(env.terminations.values()):
                env.step(action if action >= 0 else last_move(env))
                paid[game] += np.roll([env.rewards[agent] for agent in env.possible_agents], -rotation) / players
        assert all(env.terminations.values())
    return paid


@pytest.mark.parametrize("game", ["hearts", "oh_hell", "spades"])
def test_margins_and_wins_are_what_the_environment_pays(game):
    played = glt_env.match(["heuristic", "random", "random", "random"], games=3, game=game)
    assert (played.moves >= 0).all()  # although the fourth hand of Hearts, which has no pass, is shorter
    assert played.margins == pytest.approx(paid_to_each_agent(played, "margin") / 4)
    assert played.wins == pytest.approx(paid_to_each_agent(played, "win"))
    record = next(played.records())
    assert (record.finished, list(map(list, record.hand_scores))) == (True, played.hand_scores[0, 0].tolist())


def test_partners_share_a_forfeit():
    played = glt_env.match([reneges_with_the_ace_of_spades, *[lowest] * 3], games=6, on_illegal="forfeit", **SPADES)
    forfeits = (played.forfeits == 0).sum()
    assert 0 < forfeits < 24
    assert played.margins == pytest.approx(paid_to_each_agent(played, "margin", lambda env: 0) / 2)
    assert [summary.forfeits for summary in played.summaries] == [forfeits, 0, forfeits, 0]
    assert [summary.opponent_forfeits for summary in played.summaries] == [0, forfeits, 0, forfeits]
    assert played.wins[:, 0] + played.wins[:, 1] == pytest.approx(1)


def test_an_agent_is_a_whole_team_unless_it_has_a_partner():
    def margin(*lineup):
        return pytest.approx(glt_env.match(lineup, games=4, **SPADES).summaries[0].margin)

    team = margin("heuristic", lowest, "heuristic", lowest)
    assert glt_env.evaluate("heuristic", lowest, 4, **SPADES).margin == team
    assert glt_env.compare({"a": "heuristic"}, lowest, 4, **SPADES).groups[0].margin == team
    margins = glt_env.tournament(["heuristic", lowest], 4, **SPADES).margins
    assert (margins[0, 1], -margins[1, 0]) == (team, team)

    alone = glt_env.evaluate_many("heuristic", lowest, 4, partner=lowest, **SPADES)
    assert alone.results[0].summary.margin == margin("heuristic", lowest, lowest, lowest) != team
    assert alone.to_dict()["partner"] == alone.to_rows()[0]["partner"] == "lowest"
    assert "Partner: lowest." in str(alone)
    with pytest.raises(ValueError, match="has no teams"):
        glt_env.evaluate("random", partner="random", game="hearts")
