"""The sweep's cases. Each is a function from Dice to a Workload."""
