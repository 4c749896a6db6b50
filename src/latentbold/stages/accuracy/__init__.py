"""What a learner's parameters mean in a task."""
