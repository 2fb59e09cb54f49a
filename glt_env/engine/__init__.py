"""What all the games share, compiled: cards, the row, tricks, history and redealing. It names no game."""
