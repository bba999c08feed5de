"""A partition's state: tables on local disk, and their checkpoints in Kafka."""
