from ..core.cards import lowest
from ..core.jit import compiled
@compiled
def heuristic_card(game): return lowest(game.legal)
