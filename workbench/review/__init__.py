"""What people say about the diagnoses: reviews, notes, tags, cluster names and saved views."""
