"""Playing and learning in compiled code, which releases Python's lock, so that every worker has a core to itself."""
