"""Other programs' files of games: PBN and LIN for bridge, and the International Skat Server's."""
