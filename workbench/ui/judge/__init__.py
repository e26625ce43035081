"""The widgets that start the judge and show what it said."""
