"""What colonies share and how they merge it (strategies), with whom (topologies), and when (schedules)."""
