"""The game options as a dataclass, for configs and command-line flags. Nothing here needs Numba."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

# A game's options are keywords and attributes beside these, so cannot share their names.
RESERVED = frozenset(
    """
    action_masks action_names action_space action_spaces add_features against agent agent_iter agent_selection agents
    allow_hosts autoreset card_names card_suits checkpoints close close_extras closed code_parameter copy current
    describe env features finish_url game game_options game_version games get_wrapper_attr groups hand_cycle
    hands_are_independent has_wrapper_attr hint host infos init iterations last lead_trump lineup mask_in_info
    max_episode_steps max_num_agents metadata model name narrate nash_conv noise np_random np_random_seed num_agents
    num_envs num_games num_hands num_worlds observation observation_fields observation_groups observation_space
    observation_spaces observation_version observe on_illegal only opponent options out pad_masks parse_card partner
    play_to port possible_agents progress prune record records render render_mode repeat_rules reset retries
    reveal_trump review reward rewards rules rules_digest rules_text sample samples search searches seat seatings seed
    self set_opponent set_wrapper_attr single_action_space single_observation_space spec state state_fields
    state_groups state_space step steps steps_per_hand study suits sweeps terminations threads tie_rule to_batch tricks
    truncations unwrapped weights worlds
    """.split()  # noqa: SIM905
)
_OWN_OPTIONS = {"play_to", "suits", "sweeps", "lead_trump", "reveal_trump", "tie_rule"}


@dataclass(frozen=True, kw_only=True)
class GameOptions:
    """The options that choose a game and its rules, as a dataclass for your own config or flags to inherit from.

    Every field is None until it is set. The values are checked when an environment is made from them:
    `glt_env.env(**options.given_game_options())`.
    """

    game: str | None = None
    """glt for Good Little Tricks (the default), greem, hearts, oh_hell, spades, euchre, skat, bridge, or your own."""
    num_players: int | None = None
    """Players at the table, from 2 to 5 as the game allows. By default, 3 in Good Little Tricks and 4 in the others."""
    num_hands: int | None = None
    """Hands in a game, from 1 to 100. By default, the game's usual length."""
    play_to: int | None = None
    """End the game once a total reaches this or its negative. num_hands is then only a cap, 100 by default."""

    suits: tuple[int, ...] | None = None
    """Good Little Tricks: play with only these suits, named by their sizes from 2 to 7. By default, all six."""
    sweeps: bool | None = None
    """Good Little Tricks: a player who claims every card scores 0, and the others score them all. On by default."""
    lead_trump: bool | None = None
    """Good Little Tricks: a trump may be led at any time. Off by default."""

    reveal_trump: bool | None = None
    """GREEM: each trick's Scoring Deck card is turned up before the lead, and its suit is trump. Off by default."""
    tie_rule: str | None = None
    """GREEM: how a hand is scored when suits tie in the Scoring Deck: share (the default) or longest_suit."""

    rules: Mapping[str, Any] | None = None
    """Any game's own options, by name, such as pass_to in Hearts or hand_size in Oh Hell."""

    def given_game_options(self) -> dict[str, Any]:
        """The game options that are set, those in `rules` included, as keyword arguments for `glt_env.env`."""
        values = {field.name: getattr(self, field.name) for field in fields(GameOptions) if field.name != "rules"}
        given = {name: value for name, value in values.items() if value is not None}
        if not isinstance(self.rules, Mapping | None):
            raise ValueError(
                f"rules must be a dict of a game's options, such as {{'hand_size': 5}}, not {self.rules!r}"
            )
        for name, value in (self.rules or {}).items():
            if not isinstance(name, str) or name in RESERVED - _OWN_OPTIONS:
                raise ValueError(f"rules holds only a game's own options, and {name!r} is not one")
            if not np.array_equal(given.setdefault(name, value), value):
                raise ValueError(f"{name} is set to {given[name]!r}, and in rules to {value!r}. Set it once.")
        return given
