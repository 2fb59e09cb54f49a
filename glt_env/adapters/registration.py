"""The ids under which Gymnasium and PettingZoo find the games.

This runs at `import glt_env`, so it names entry points and games as strings: the catalog would load Numba.
"""

import gymnasium
import pettingzoo

# Each game's Gymnasium id and PettingZoo id.
IDS = {
    "glt": ("GoodLittleTricks-v0", "glt/good_little_tricks-v0"),
    "greem": ("Greem-v0", "glt/greem-v0"),
    "hearts": ("Hearts-v0", "glt/hearts-v0"),
    "oh_hell": ("OhHell-v0", "glt/oh_hell-v0"),
    "spades": ("Spades-v0", "glt/spades-v0"),
    "euchre": ("Euchre-v0", "glt/euchre-v0"),
    "skat": ("Skat-v0", "glt/skat-v0"),
    "bridge": ("Bridge-v0", "glt/bridge-v0"),
}


def register() -> None:
    """Add every id. A second call changes nothing."""
    for game, (gymnasium_id, pettingzoo_id) in IDS.items():
        if gymnasium_id in gymnasium.registry:
            continue
        gymnasium.register(
            gymnasium_id, "glt_env:GymEnv", vector_entry_point="glt_env:GymVectorEnv", kwargs={"game": game}
        )
        if hasattr(pettingzoo, "register"):  # from PettingZoo 1.27 on
            pettingzoo.register("aec", pettingzoo_id, "glt_env:env", kwargs={"game": game})
            pettingzoo.register("parallel", pettingzoo_id, "glt_env:parallel_env", kwargs={"game": game})
