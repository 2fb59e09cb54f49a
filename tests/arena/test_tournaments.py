import pytest

import glt_env


@pytest.mark.parametrize("num_players", [2, 3])
def test_a_tournament_is_the_evaluations_of_every_pair(num_players):
    options = {"num_players": num_players, "num_hands": 2}
    played = glt_env.tournament(["random", "heuristic", "ppo"], 60, **options)
    assert played.margins[2][1] == glt_env.evaluate("ppo", "heuristic", 60, **options).margin
    assert played.ratings.argsort().tolist() == [0, 1, 2]
    frame = played.to_frame().set_index(["agent", "opponent"])
    assert (len(frame), frame.loc[("ppo", "random"), "margin"]) == (6, played.margins[2][0])


def test_without_a_seed_every_pair_still_gets_the_same_deals():
    agents = ["heuristic", "heuristic", lambda observation: observation["action_mask"].argmax()]
    played = glt_env.tournament(agents, 20, seed=None, num_hands=1)
    assert played.results[2, 0] == played.results[2, 1]
    assert played.results[0, 1].margin_ci == (0, 0)
    assert glt_env.tournament(agents, 20, played.seed, num_hands=1).results == played.results
    assert glt_env.tournament(agents, 1, seed=None, num_hands=1).seed != played.seed


def test_a_cycle_is_pointed_out_only_if_every_interval_in_it_is_above_zero():
    def played(half_width):
        margins = {(0, 1): 1, (1, 2): 1, (2, 0): 1, (3, 0): 5, (3, 1): 5, (3, 2): 5}
        margins |= {(j, i): -margin for (i, j), margin in margins.items()}
        results = {
            pair: glt_env.Summary(9, margin, (margin - half_width, margin + half_width), 0, (0, 1), None, None)
            for pair, margin in margins.items()
        }
        return glt_env.Tournament(tuple("abcd"), {}, results)

    assert (played(0.5).cycles, played(2).cycles) == ([(0, 1, 2)], [])
    assert "a beats b beats c beats a" in str(played(0.5))
    assert "no cycle" in str(played(2))
