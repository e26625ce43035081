"""Which tools get confused, misused or missed, and what in their definitions invites it."""
