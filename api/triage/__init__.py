"""What is wrong right now: failures, stuck runs and queues without a worker."""
