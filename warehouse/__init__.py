"""Storage and SQL: tables, atomic commits, views and every metric."""
