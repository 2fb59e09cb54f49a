"""The commands: thin, each with a `main(argv)`."""

__all__: list[str] = []
