"""What all the games share: cards, tricks, the game row and the common observation fields."""

__all__: list[str] = []
