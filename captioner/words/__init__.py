"""The words that a captioner can say, and their frozen vectors."""
