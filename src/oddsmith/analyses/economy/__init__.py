"""Price the items of your tables, and check the prices."""
