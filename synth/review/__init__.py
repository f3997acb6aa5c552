"""What the review app shows and asks: the queue, groups, the audit, summaries and results."""
