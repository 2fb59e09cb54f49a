"""GREEM, from the post "Mechanic Monday: Tricks and Taking Them" (velocimancer.blogspot.com, 2021)."""
