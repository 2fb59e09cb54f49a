"""A hand whose rules say step by step what comes before the play: calls, a widow, an order of the cards, a dummy."""
