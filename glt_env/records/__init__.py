"""Game records, their files, and what is made from them."""
