"""What a library finds, and what it takes to finish one."""
