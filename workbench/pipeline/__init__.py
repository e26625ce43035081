"""The work that changes a workspace: importing and diagnosing."""
