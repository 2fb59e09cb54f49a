"""GREEM, from the post "Mechanic Monday: Tricks and Taking Them" (velocimancer.blogspot.com, 2021)."""

__all__: list[str] = []
