"""What every result shares: its rows, its tables and its intervals."""
