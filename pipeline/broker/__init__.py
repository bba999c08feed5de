"""Apache Kafka on loopback, for users who have no broker of their own."""
