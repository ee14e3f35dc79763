"""From turns to query-response pairs, and corpora in and out."""
