"""Steps that a task requires or forbids, and how far a trajectory got through them."""
