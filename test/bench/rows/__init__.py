"""Each row is a function from a device to a Workload."""
