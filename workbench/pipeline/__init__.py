"""The work that changes a workspace: importing, diagnosing and learning references."""
