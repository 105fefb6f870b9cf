"""A first model for any table: sample it, tell what each column holds, and write rules to match."""
