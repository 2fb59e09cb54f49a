"""Games for the display tests."""

import numpy as np

import glt_env

# A two-player hand that was worked out without the code. player_1 deals, and the last nine cards are the Dummy's.
WORKED_DEAL = "O1 G4 P3 B1 B3 B6 R1 R3 R4  O2 M2 G1 G2 G3 B2 B4 R2 R6  B5 R5 R7 P5 P1 P4 M3 P2 M1"
WORKED_MOVES = "R1 R2 R3 R6 G1 G4 P3 O2 G2 B1 G3 B3 B2 B6 R4 M2 O1 B4"


def worked_hand(moves=0, **options):
    env = glt_env.env(num_players=2, **{"num_hands": 1} | options)
    env.reset(seed=0, options={"deals": [[env.parse_card(card) for card in WORKED_DEAL.split()]]})
    for card in WORKED_MOVES.split()[:moves]:
        env.step(env.parse_card(card))
    return env


def legal_cards(env):
    return np.flatnonzero(env.observe(env.agent_selection)["action_mask"]).tolist()


def random_moves(env, seed):
    """Reset the game, and yield each move before it is played."""
    env.reset(seed=seed)
    random = np.random.default_rng(seed)
    while not env.terminations[env.agent_selection]:
        card = int(random.choice(legal_cards(env)))
        yield card
        env.step(card)


def random_record(seed=0, agents=None, **options):
    env = glt_env.env(**options)
    return glt_env.GameRecord.from_seed(options, seed, random_moves(env, seed), agents or env.possible_agents)


def hand_of(env, agent):
    cards = env.observe(agent)["observation"][env.observation_fields["hand"].slice]
    return [env.card_names[card] for card in np.flatnonzero(cards)]


class HighCards(glt_env.Policy):
    """A card's probability is in proportion to its id plus one."""

    def logits(self, observations, masks):
        return np.log(np.arange(1, masks.shape[1] + 1)) + np.zeros(masks.shape)
