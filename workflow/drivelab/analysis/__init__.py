"""What experiments say about their results: findings, claims and exhibits."""
