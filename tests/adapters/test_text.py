"""The text environment, and a function from prompt to reply as an agent."""

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import glt_env
from tests.adapters.players import lowest_card
from tests.tables import every_table_and_house_rule

IN_ORDER = {"deals": [range(27)]}  # player 0 holds Orange, Mauve and Green, and may not lead Orange


def first_legal(prompt):
    return f"I play {prompt.partition('Legal cards: ')[2].split()[0]}."


@pytest.mark.parametrize("game", ["glt", "greem"])
@pytest.mark.filterwarnings("error", "ignore:.*not having a spec")
def test_check_env(game):
    check_env(glt_env.text_env(game, opponent="random"))


@every_table_and_house_rule
def test_it_is_the_gymnasium_game_in_words(options):
    text, arrays = (make(**options, num_hands=2, opponent="random") for make in (glt_env.text_env, glt_env.GymEnv))
    (prompt, info), (observation, _), over = text.reset(seed=3), arrays.reset(seed=3), False
    while not over:
        assert prompt.startswith(f"{arrays.rules_text()}\n\n{arrays.describe(observation)}")
        assert info["legal_cards"] == [arrays.card_names[card] for card in observation["action_mask"].nonzero()[0]]
        prompt, reward, over, truncated, info = text.step(first_legal(prompt))
        observation, *expected, _ = arrays.step(lowest_card(observation))
        assert [reward, over, truncated] == expected
        assert prompt in text.observation_space
    assert (info["legal_cards"], info["replies"], info["forfeits"]) == (
        [],
        text.steps_per_hand * 2 / text.num_players,
        0,
    )


def test_a_bad_reply_gets_its_reason_and_changes_nothing():
    env = glt_env.text_env(seat=0, retries=3)
    env.reset(options=IN_ORDER)
    before = env.state()
    for tries_left, reply, reason in [(3, "\U0001f914", "no card"), (2, "R7", "not in your hand"), (1, "O1", "trump")]:
        prompt, reward, over, _, info = env.step(reply)
        assert reason in info["problem"]
        assert f"{info['problem']} Tries left before you forfeit the game: {tries_left}." in prompt
        assert (reward, over, info["tries_left"]) == (0, False, tries_left)
        assert prompt in env.observation_space
        assert reply in env.action_space
    assert (env.state() == before).all()
    *_, info = env.step("M1")
    assert (info["problem"], info["tries_left"]) == ("", 4)
    assert (info["replies"], info["unreadable_replies"], info["illegal_replies"], info["forfeits"]) == (4, 1, 2, 0)


@pytest.mark.parametrize("retries", [0, 2])
def test_running_out_of_tries_forfeits(retries):
    env = glt_env.text_env(num_hands=1, retries=retries)
    env.reset(seed=0)
    results = [env.step("pass") for _ in range(retries + 1)]
    assert [result[1:3] for result in results] == [(0, False)] * retries + [(-28, True)]
    assert "you forfeit" in results[-1][0]
    assert (results[-1][4]["forfeits"], results[-1][4]["unreadable_replies"]) == (1, retries + 1)
    with pytest.raises(RuntimeError, match="reset"):
        env.step("R7")
    assert env.reset()[1]["forfeits"] == 0


def test_running_out_of_tries_can_raise_instead():
    env = glt_env.text_env(seat=0, retries=0, on_illegal="raise")
    env.reset(options=IN_ORDER)
    with pytest.raises(glt_env.IllegalActionError, match="last reply was 'pass'"):
        env.step("pass")
    assert env.step("M1")[4]["problem"] == ""


def test_a_chat_gets_the_rules_once():
    env = glt_env.text_env(repeat_rules=False)
    prompt, _ = env.reset(seed=0)
    assert env.rules_text() in prompt
    assert env.rules_text() not in env.step(first_legal(prompt))[0]


def test_it_works_in_gymnasiums_vector_environment():
    envs = gymnasium.vector.SyncVectorEnv([glt_env.text_env] * 2)
    prompts, _ = envs.reset(seed=0)
    *_, infos = envs.step((first_legal(prompts[0]), "pass"))
    assert infos["unreadable_replies"].tolist() == [0, 1]


def test_bad_input_names_its_cause():
    env = glt_env.text_env()
    with pytest.raises(RuntimeError, match="reset"):
        env.step("R7")
    env.reset(seed=0)
    with pytest.raises(ValueError, match="must be a string"):
        env.step(26)
    with pytest.raises(ValueError, match="retries"):
        glt_env.text_env(retries=-1)
    with pytest.raises(ValueError, match="function from a prompt"):
        glt_env.TextAgent("gpt2", env)


def test_a_model_scores_as_the_same_rule_does_on_arrays():
    agent = glt_env.TextAgent(first_legal, glt_env.env())
    scores = [glt_env.evaluate(each, games=3, num_hands=1).margin for each in (agent, lowest_card)]
    assert scores[0] == scores[1]
    assert 0 < agent.counts.replies < 3 * 27  # forced cards are not asked for
    assert agent.name == "first_legal"


def test_the_agent_gets_the_environments_prompts_for_the_game_being_played():
    prompts, replies = [], iter(["O1", "M2"])
    agent = glt_env.TextAgent(lambda prompt: prompts.append(prompt) or next(replies), glt_env.env())
    env, text = glt_env.env(num_hands=1), glt_env.text_env(num_hands=1, seat=0)
    env.reset(options=IN_ORDER)
    assert env.card_names[glt_env.make_agent(agent, env, seed=0).act(env.last()[0])] == "M2"
    assert prompts == [text.reset(options=IN_ORDER)[0], text.step("O1")[0]]


@pytest.mark.parametrize("reply", [None, "", " \n"])
def test_no_text_is_a_bad_reply_and_gets_its_further_try(reply):
    env = glt_env.text_env(seat=0)
    env.reset(options=IN_ORDER)
    *_, info = env.step(reply)
    assert (info["problem"], info["unreadable_replies"], info["tries_left"]) == ("Your reply is empty.", 1, 2)
    replies = iter([reply, "M2"])
    agent, table = glt_env.TextAgent(lambda prompt: next(replies), env), glt_env.env()
    table.reset(options=IN_ORDER)
    assert (env.card_names[agent.act(table.last()[0])], agent.counts.unreadable_replies) == ("M2", 1)


def test_a_model_that_never_answers_raises_or_forfeits():
    agent = glt_env.TextAgent(lambda prompt: "pass", glt_env.env(), retries=1)
    with pytest.raises(glt_env.IllegalActionError, match='on_illegal="forfeit"'):
        glt_env.evaluate(agent, games=2, num_hands=1)
    assert glt_env.evaluate(agent, games=2, num_hands=1, on_illegal="forfeit").margin <= -27
    assert (agent.counts.forfeits, agent.counts.unreadable_replies) == (1 + 2 * 3, 2 * (1 + 2 * 3))
