"""Game records, their files, and what is made from them."""

__all__: list[str] = []
