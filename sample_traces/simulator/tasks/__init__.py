"""The tasks, a module for each side of the marina's business."""
