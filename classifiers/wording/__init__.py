"""Small trained classifiers that say what a sentence does. `training.py` makes and scores them."""
