"""A game is one fixed-size row of integers, so a copy of the row is a copy of the game."""

from typing import Any, TypeAlias

import numpy as np

MAX_SEATS = 5
MAX_TRICKS = 13
MAX_CARDS = 52
MAX_VARIANT_OPTIONS = 2

REWARDS = ("margin", "points", "win")
MARGIN, POINTS, WIN = range(3)

# One row and an array of rows. Compiled code reads their fields as attributes, which no NumPy type describes.
Game: TypeAlias = Any
Games: TypeAlias = Any

# Seats are the real players, then any seat that the rules play. Sets of cards are 64-bit masks.
ROW = np.dtype(
    [
        # The trick in progress.
        ("legal", np.int64),  # what the seat on turn may play
        ("trump", np.int64),  # the whole trump suit, or no cards
        ("led", np.int64),  # the whole led suit, or no cards before the lead
        ("turn", np.int8),
        ("best_card", np.int8),
        ("best_seat", np.int8),
        ("tricks_done", np.int8),
        # The table, which never changes.
        ("game_id", np.int8),
        ("players", np.int8),
        ("seats", np.int8),
        ("cards", np.int8),
        ("hand_size", np.int8),
        ("opening", np.int8),  # stock cards that start face up
        ("num_hands", np.int8),
        ("reward", np.int8),
        ("variant", np.int8, MAX_VARIANT_OPTIONS),  # for each of the game's options, the index of its value
        ("score_unit", np.int8),  # scores are whole numbers of 1 / score_unit points
        ("worst_score", np.int32),  # bounds on one hand's reward, in points
        ("worst_margin", np.int32),
        # The hand.
        ("played", np.int64),
        ("face_up", np.int64),  # the stock cards turned up so far
        ("hands", np.int64, MAX_SEATS),
        ("played_by", np.int64, MAX_SEATS),
        ("won", np.int64, MAX_SEATS),
        ("lacks", np.int64, MAX_SEATS),  # cards that a player's own plays show they cannot hold
        ("tricks", np.int64, MAX_TRICKS),
        ("leaders", np.int8, MAX_TRICKS),
        ("deal", np.int8, MAX_CARDS),  # the players' hands, then the stock from the top
        # The game.
        ("dealer", np.int8),
        ("hands_done", np.int8),
        ("hands_left", np.int8),  # counts the hand in progress, so zero means game over
        ("totals", np.int32, MAX_SEATS),
        ("chosen_deals", np.int32),  # how many of the first hands the user dealt
        ("seed", np.uint64),
        ("episode", np.uint64),  # games started since the seed was set
        ("stream", np.uint64),
    ],
    align=True,
)
