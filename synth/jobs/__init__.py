"""Long commands, as others see them: each keeps a record in its workspace, and holds a lock while it lives."""
