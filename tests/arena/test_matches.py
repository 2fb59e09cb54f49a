"""Duplicate matches and their summaries."""

import tracemalloc

import numpy as np
import pytest

import glt_env
from glt_env.arena.duplicate import PlayedGames
from glt_env.arena.statistics import summarise
from glt_env.games.table import Table
from tests.tables import every_table


def lowest_card(observation):
    return observation["action_mask"].argmax()


def cheats_with_card_26(observation):
    """Plays an illegal card whenever it could play only card 26."""
    legal = np.flatnonzero(observation["action_mask"])
    return 0 if legal.tolist() == [26] else legal[0]


@every_table
def test_an_agent_against_copies_of_itself_comes_out_at_zero(options):
    summary = glt_env.evaluate("heuristic", "heuristic", games=20, **options)
    assert (summary.margin, summary.margin_ci) == (0, (0, 0))
    assert summary.win_rate == pytest.approx(1 / options["num_players"])


def test_a_policy_against_its_own_file_comes_out_at_exactly_zero():
    """The two are asked in batches of different sizes, which once rounded tied logits differently."""
    path = glt_env.PolicyFile.shipped().path
    played = glt_env.match(["ppo", path, path], games=400, num_hands=1)
    assert (played.moves == played.moves[:, :1]).all()
    assert (played.summaries[0].margin, played.summaries[0].margin_ci) == (0, (0, 0))


def test_other_agents_that_happen_to_play_alike_give_no_certainty():
    low, high = glt_env.evaluate(lowest_card, lambda observation: lowest_card(observation), games=5).margin_ci
    assert low < -0.5
    assert high > 0.5


@every_table
def test_a_match_is_the_games_that_it_says_it_played(options):
    players = options["num_players"]
    played = glt_env.match(["heuristic"] + ["random"] * (players - 1), games=2, num_hands=2, **options)
    env = glt_env.env(num_hands=2, **options)
    bot, margins = glt_env.make_agent("heuristic", env), np.zeros(2)
    for game, seat in np.ndindex(2, players):
        env.reset(seed=played.seeds[game])
        for card in played.moves[game, seat]:
            assert env.agent_selection != f"player_{seat}" or card == bot.act(env.last()[0])
            env.step(card)
            margins[game] += env.rewards[f"player_{seat}"] / (2 * players)
        totals = [env.infos[f"player_{(seat + place) % players}"]["score"] for place in range(players)]
        assert played.hand_scores[game, seat].sum(axis=0) == pytest.approx(totals)
    assert played.margins[:, 0] == pytest.approx(margins)
    assert [record.agents.index("heuristic") for record in played.records()] == [*range(players)] * 2


def test_a_summary_worked_by_hand():
    hands = ([0, 27, 27], [9, 9, 9], [27, 0, 27])  # its own sweep, a three-way tie, and another's sweep
    batches = (PlayedGames(None, np.array([[[scores]]], float), None, np.array([[-1]])) for scores in hands)
    summary = summarise(Table(num_hands=1), ([(each, np.array([True, False, False]))] for each in batches), False)
    assert (summary.margin, summary.win_rate, summary.sweep_rate) == pytest.approx((4.5, 4 / 9, 1 / 3))
    variance = (22.5**2 + 4.5**2 + 18**2 + 9**2) / 3  # the last term is the imaginary game
    half_width = 3.182 * (variance / 3) ** 0.5
    assert summary.margin_ci == pytest.approx((4.5 - half_width, 4.5 + half_width), abs=0.01)


def test_sweeps_are_counted_on_a_small_deck_and_not_without_the_rule():
    played = glt_env.match(["random"] * 3, games=200, suits=(2, 3, 4))
    swept = (played.hand_scores == [0, 9, 9]).all(axis=3).mean()
    assert played.summaries[0].sweep_rate == pytest.approx(swept)
    assert swept > 0
    summary = glt_env.evaluate("random", games=5, suits=(2, 3, 4), sweeps=False)
    assert (summary.sweep_rate, summary.sweep_rate_ci) == (None, None)


@pytest.mark.parametrize("players", [2, 3])
def test_a_forfeit_is_scored_as_the_environment_pays_it(players):
    options = {"num_players": players, "num_hands": 3, "on_illegal": "forfeit"}
    played = glt_env.match([cheats_with_card_26] + [lowest_card] * (players - 1), games=6, **options)
    env, paid, forfeits = glt_env.env(**options), np.zeros(6), 0
    for game, seat in np.ndindex(6, players):
        env.reset(seed=played.seeds[game])
        while not any(env.terminations.values()):
            observation = env.last()[0]
            card = (cheats_with_card_26 if env.agent_selection == f"player_{seat}" else lowest_card)(observation)
            forfeits += not observation["action_mask"][card]
            env.step(card)
            paid[game] += env.rewards[f"player_{seat}"] / (3 * players)
    own, other = played.summaries[:2]
    assert 0 < forfeits < 6 * players
    assert (own.forfeits, own.opponent_forfeits, other.forfeits, other.opponent_forfeits) == (forfeits, 0, 0, forfeits)
    assert played.margins[:, 0] == pytest.approx(paid)
    assert played.margins.sum(axis=1) == pytest.approx(0)
    assert sum(not record.finished for record in played.records()) == forfeits
    assert glt_env.evaluate(cheats_with_card_26, lowest_card, games=6, **options) == own


def test_an_agent_that_always_forfeits_wins_nothing_and_by_default_is_an_error():
    def illegal(observation):
        return observation["action_mask"].argmin()

    summary = glt_env.evaluate(glt_env.make_agent(illegal, glt_env.env()), games=4, on_illegal="forfeit")
    assert (summary.margin, summary.win_rate, summary.forfeits) == (pytest.approx(-27 - 1 / 6), 0, 12)
    assert "12 forfeits" in str(summary)
    with pytest.raises(glt_env.IllegalActionError):
        glt_env.evaluate(illegal, games=4)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("error", [StopIteration, SystemExit, GeneratorExit, InterruptedError, KeyError])
def test_an_agents_error_never_shortens_an_evaluation(error, threads):
    calls = []

    class Tiring(glt_env.Agent):
        thread_safe = True

        def act_batch(self, observations, masks):
            calls.append(len(masks))
            if len(calls) > 80:  # some batches of games are finished by now
                raise error
            return masks.argmax(axis=1)

    with pytest.raises((RuntimeError, InterruptedError, KeyError)) as raised:
        glt_env.evaluate(Tiring, "random", games=64, num_hands=1, threads=threads)
    assert "Tiring" in " ".join(raised.value.__notes__)


def test_derived_fields_are_written_only_for_agents_that_read_them():
    widths = set()

    class Watcher(glt_env.Agent):
        needs_features = False

        def act_batch(self, observations, masks):
            widths.add(observations.shape[1])
            return masks.argmax(axis=1)

    for opponent, features in (("heuristic", False), ("ppo", True)):
        widths.clear()
        glt_env.evaluate(Watcher, opponent, games=1, num_hands=1)
        assert widths == set(
            glt_env.batch_env(1, num_hands=1, features=features).observation_space["observation"].shape
        )


def test_results_depend_on_the_seed_but_not_on_the_threads():
    lineup = ["pimc:worlds=2", "random", "random"]
    one, two, other = (glt_env.match(lineup, 20, seed, threads=threads) for seed, threads in [(0, 1), (0, 2), (1, 2)])
    assert (one.moves == two.moves).all()
    assert len({*one.seeds, *other.seeds}) == 40
    assert glt_env.evaluate(*lineup[:2], games=20).margin_ci == pytest.approx(one.summaries[0].margin_ci)


def test_an_evaluations_memory_does_not_grow_with_its_games():
    def peak(games):
        tracemalloc.start()
        glt_env.evaluate("random", "random", games, num_hands=1, threads=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    glt_env.evaluate("random", "random", 2)  # what is imported at first use does not count
    assert peak(60_000) < 1.05 * peak(10_000)


def test_each_seat_of_each_game_has_a_memory_of_its_own():
    memories = []

    class Counter(glt_env.StatefulAgent):
        def begin_game(self):
            self.turns_by_hand = [0]
            memories.append(self.turns_by_hand)

        def act(self, observation):
            self.turns_by_hand[-1] += 1
            return lowest_card(observation)

        def end_hand(self, observation):
            self.turns_by_hand.append(0)

    played = glt_env.match([Counter, "heuristic", Counter], games=2, num_hands=2)
    assert memories == [[9, 9, 0]] * (2 * 3 * 2)
    assert (played.moves == glt_env.match([lowest_card, "heuristic", lowest_card], games=2, num_hands=2).moves).all()
    assert glt_env.tournament([Counter, lowest_card], 2, num_hands=1).margins.tolist() == [[0, 0], [0, 0]]
    assert glt_env.compare({"mine": Counter}, games=2, suits=(2, 3, 4)).groups[0].nash_conv is None


def test_results_become_frames_and_tables():
    played = glt_env.match(["heuristic", "random"], games=5)
    frame = played.to_frame()
    assert frame["agent"].tolist() == ["heuristic", "random"]
    assert tuple(frame.loc[0, ["margin_low", "margin_high"]]) == played.summaries[0].margin_ci
    assert played.summaries[1].to_frame()["margin"].tolist() == [played.summaries[1].margin]
    for result in (played, played.summaries[0]):
        assert f"{played.summaries[0].margin:+.2f}" in result._repr_html_()
        assert f"{played.summaries[0].margin:+.2f}" in repr(result)


@pytest.mark.parametrize(
    ("lineup", "options", "words"),
    [
        ("random", {}, "a list"),
        (["random"], {}, "from 2 to 5"),
        (["random"] * 2, {"num_players": 3}, "lineup of 3"),
        (["random"] * 3, {"games": 0}, "games must be"),
        (["random"] * 3, {"games": 10**8}, "keeps every move"),
        (["random"] * 3, {"gmaes": 1}, "no option 'gmaes'"),
    ],
)
def test_a_bad_match_is_refused(lineup, options, words):
    with pytest.raises(ValueError, match=words):
        glt_env.match(lineup, **options)
