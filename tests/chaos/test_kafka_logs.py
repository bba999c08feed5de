from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from pipeline.kafka.topology import INTERNAL_TOPICS, SNAPSHOTS
from tests.brokers import brokers
from tests.commands import files_holding, wait_for
from tests.kafka import administer, produce

QUICK = {
    "log.retention.check.interval.ms": 500,
    "log.initial.task.delay.ms": 0,
    "log.segment.delete.delay.ms": 0,
}


def test_a_deleted_text_leaves_the_files_of_the_internal_topics(rumorline, trained_home, tmp_path):
    """With the hours that this takes shortened to seconds."""
    with brokers(tmp_path, properties=QUICK) as (broker,):
        rumorline.settings |= {
            "broker": broker.address,
            "topic_prefix": "",
            "checkpoint_hours": 4 / 3600,
        }
        rumorline.copy_models(trained_home)
        server = rumorline.serve()
        shorter = [
            ConfigResource(
                ConfigResourceType.TOPIC,
                topic.name,
                {
                    **topic.config,
                    "segment.ms": "1000",
                    **({"retention.ms": "4000"} if topic is SNAPSHOTS else {}),
                },
            )
            for topic in INTERNAL_TOPICS
        ]
        administer(broker.address, lambda admin: admin.alter_configs(shorter))

        def topics_with_it():
            return {
                file.parent.name.rpartition("-")[0]
                for file in files_holding(b"SECRET", broker.folder)
            }

        source = {"id": "s", "kind": "source", "time": 0, "text": "The bridge is closed"}
        produce(
            rumorline,
            "posts",
            [source, {"id": "r", "kind": "reply", "time": 1, "root": "s", "text": "SECRET"}],
        )
        wait_for(
            lambda: (
                {"rumorline-roots-checkpoints", "rumorline-cascades-checkpoints"}
                <= topics_with_it()
            )
        )
        rumorline.run("forget", "--posts", "r")
        wait_for(lambda: topics_with_it() == {"posts"})
        assert rumorline.drained()["s"]["posts"] == 1
        server.stop()
