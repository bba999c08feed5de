"""Creating the topics that are missing, and checking those that are there."""

from collections.abc import Mapping

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import TopicAlreadyExistsError, for_code

from pipeline.errors import UserError
from pipeline.kafka.topology import (
    ALL_TOPICS,
    CASCADE_INPUT,
    CHECKPOINTS,
    INTERNAL_TOPICS,
    SNAPSHOTS,
)
from pipeline.settings import Settings
from topics.catalog import DEAD_LETTERS, LABELS, Topic

# With another value for one of these, Kafka would drop or refuse records that we rely on.
_VITAL = ("cleanup.policy", "max.message.bytes", "retention.bytes", "retention.ms")
_SET_ON_TOPIC = 1


async def provision(admin: AIOKafkaAdminClient, settings: Settings) -> dict[Topic, int]:
    """Returns the number of partitions of each topic."""
    topics = {settings.topic_prefix + topic.name: topic for topic in ALL_TOPICS}
    await _create_missing(admin, topics, settings.partitions)
    sizes = {}
    for found in await admin.describe_topics(list(topics)):
        if found["error_code"]:
            raise for_code(found["error_code"])(found["topic"])
        sizes[topics[found["topic"]]] = len(found["partitions"])
    _check_partitions(sizes, settings.topic_prefix)
    return sizes


async def _create_missing(
    admin: AIOKafkaAdminClient, topics: Mapping[str, Topic], partitions: int
) -> None:
    existing = await admin.list_topics()
    replicas = min(3, len((await admin.describe_cluster())["brokers"]))
    # So that a record is acknowledged only once it would outlive a broker.
    durable = {"min.insync.replicas": "2"} if replicas == 3 else {}
    missing = [
        NewTopic(
            name, 1 if topic.ordered else partitions, replicas, None, {**topic.config, **durable}
        )
        for name, topic in topics.items()
        if name not in existing
    ]
    if missing:
        for name, code, *detail in (await admin.create_topics(missing)).topic_errors:
            if code and for_code(code) is not TopicAlreadyExistsError:
                raise UserError(f"cannot create topic {name}: {for_code(code).__name__} {detail}")


def _check_partitions(sizes: Mapping[Topic, int], prefix: str) -> None:
    expected = {topic: 1 for topic in (LABELS, *INTERNAL_TOPICS) if topic.ordered}
    for source, twin in (*CHECKPOINTS.items(), (CASCADE_INPUT, SNAPSHOTS)):
        if not source.ordered:
            expected[twin] = sizes[source]
    for topic, size in expected.items():
        if sizes[topic] != size:
            raise UserError(
                f"topic {prefix}{topic.name} has {sizes[topic]} partitions and needs {size}: "
                "delete it if it is empty, or else replay into a new `topic_prefix`"
            )


async def configure(admin: AIOKafkaAdminClient, prefix: str) -> None:
    """A topic that someone else made may have the broker's defaults."""
    topics = {prefix + topic.name: topic for topic in (*INTERNAL_TOPICS, DEAD_LETTERS)}
    resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in topics]
    (response,) = await admin.describe_configs(resources)
    for found in response.to_object()["resources"]:
        name, entries = found["resource_name"], found["config_entries"]
        if found["error_code"]:
            raise for_code(found["error_code"])(name)
        wanted = topics[name].config
        present = {entry["config_names"]: entry["config_value"] for entry in entries}
        if wrong := {
            key: wanted[key] for key in _VITAL if wanted.get(key, present[key]) != present[key]
        }:
            # This request replaces all that is set on the topic.
            own = (
                entry["config_names"]
                for entry in entries
                if entry["config_source"] == _SET_ON_TOPIC
            )
            config = {**wanted, **{key: present[key] for key in own}, **wrong}
            (answer,) = await admin.alter_configs(
                [ConfigResource(ConfigResourceType.TOPIC, name, config)]
            )
            if answer.resources[0][0]:
                raise UserError(f"topic {name} cannot be configured from here: give it {wrong}")
