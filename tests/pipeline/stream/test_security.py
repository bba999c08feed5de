"""Against a broker whose listeners require TLS, SASL or both."""

from unittest.mock import patch

import pytest
import trustme
from aiokafka.admin import NewTopic
from cryptography.hazmat.primitives import serialization

from pipeline.errors import UserError
from pipeline.kafka.client import create_topics
from pipeline.processes import choose_port
from pipeline.settings import load_settings
from tests.brokers import brokers, free_addresses
from tests.commands import wait_for
from tests.kafka import administer, assert_same_verdicts

PASSWORD = "correct-horse-battery"
MECHANISMS = ("SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN")
LOGIN = {"sasl_username": "rumorline", "sasl_password": PASSWORD}


def write_pem(path, certificate, password=None):
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    lock = (
        serialization.BestAvailableEncryption(password)
        if password
        else serialization.NoEncryption()
    )
    text = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, lock)
    path.write_bytes(text + certificate.cert_chain_pems[0].bytes())
    return str(path)


@pytest.fixture(scope="module")
def ways(tmp_path_factory):
    """The settings for each way in."""
    folder, authority = tmp_path_factory.mktemp("secured"), trustme.CA()
    authority.cert_pem.write_to_path(trusted := str(folder / "ca.pem"))
    listeners = dict(zip(("SASL_SSL", "SSL", "SASL_PLAINTEXT"), free_addresses(3), strict=True))
    public = ",".join(f"{protocol}://{address}" for protocol, address in listeners.items())
    properties = {
        # The plain listener is the broker's own, which no test is given.
        "listeners": f"PLAINTEXT://{{address}},CONTROLLER://{{controller}},{public}",
        "advertised.listeners": f"PLAINTEXT://{{address}},{public}",
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,"
        + ",".join(f"{name}:{name}" for name in ("PLAINTEXT", *listeners)),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": write_pem(
            folder / "broker.pem", authority.issue_cert("127.0.0.1")
        ),
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": trusted,
        "listener.name.ssl.ssl.client.auth": "required",
        "listener.name.sasl_ssl.sasl.enabled.mechanisms": ",".join(MECHANISMS),
        "listener.name.sasl_plaintext.sasl.enabled.mechanisms": "SCRAM-SHA-512",
    }
    for listener in ("sasl_ssl", "sasl_plaintext"):
        for mechanism in MECHANISMS:
            module = "scram.ScramLoginModule required"
            if mechanism == "PLAIN":
                module = f'plain.PlainLoginModule required user_rumorline="{PASSWORD}"'
            key = f"listener.name.{listener}.{mechanism.lower()}.sasl.jaas.config"
            properties[key] = f"org.apache.kafka.common.security.{module};"
    users = [f"--add-scram={name}=[name=rumorline,password={PASSWORD}]" for name in MECHANISMS[:2]]
    client = write_pem(folder / "client.pem", authority.issue_cert("rumorline"), PASSWORD.encode())

    with brokers(folder, properties=properties, formatting=users):
        sasl = {"broker": listeners["SASL_SSL"], "tls_ca": trusted, **LOGIN}
        yield {
            **{name: sasl | {"sasl_mechanism": name} for name in MECHANISMS},
            "mutual": {
                "broker": listeners["SSL"],
                "tls_ca": trusted,
                "tls_cert": client,
                "tls_key_password": PASSWORD,
            },
            "no TLS": {"broker": listeners["SASL_PLAINTEXT"], "tls": False, **LOGIN},
        }


def test_every_role_and_command_gets_in_and_shows_no_secret(
    rumorline, ways, trained_home, sample_folder
):
    rumorline.settings |= ways["SCRAM-SHA-512"] | {"topic_prefix": "all."}
    rumorline.copy_models(trained_home)
    server = rumorline.serve()
    commands = (
        ["replay", sample_folder],
        ["forget", "nobody"],
        ["dead-letters"],
        ["dead-letters", "--redrive"],
    )
    results = [rumorline.run(*command) for command in commands]
    assert_same_verdicts(rumorline.drained(), rumorline.scored(sample_folder))

    shown = [
        server.log,
        server.get("/metrics"),
        *(result.stdout + result.stderr for result in results),
    ]
    shown += [" ".join(process.cmdline()) for process in server.family()]
    assert not [text for text in shown if PASSWORD in text]
    files = [file for file in rumorline.home.rglob("*") if file.is_file()]
    assert not [file for file in files if PASSWORD.encode() in file.read_bytes()]


@pytest.mark.parametrize("way", ["SCRAM-SHA-256", "PLAIN", "mutual", "no TLS"])
def test_the_other_ways_in(rumorline, ways, way):
    """`intake` has both kinds of client: Faust's, and our own."""
    rumorline.settings |= ways[way] | {"topic_prefix": f"{way.replace(' ', '-')}."}
    server = rumorline.serve("--only", "intake")
    rumorline.run("forget", "nobody")
    wait_for(lambda: server.metric("rumorline_items_total", stage="roots"))
    assert PASSWORD not in server.log + server.get("/metrics") + repr(load_settings(**ways[way]))


@pytest.mark.parametrize(
    ("way", "mistake", "fix"),
    [
        ("SCRAM-SHA-512", {"sasl_password": f"{PASSWORD}!"}, "correct RUMORLINE_SASL_USERNAME"),
        ("PLAIN", {"sasl_password": f"{PASSWORD}!"}, "correct RUMORLINE_SASL_USERNAME"),
        ("PLAIN", {"tls_ca": None}, "set RUMORLINE_TLS_CA"),
        ("PLAIN", {"tls_ca": "missing.pem"}, "set RUMORLINE_TLS_CA"),
        ("PLAIN", {"tls": False}, "RUMORLINE_TLS=true"),
        ("PLAIN", {"sasl_username": None, "sasl_password": None}, "for SASL, RUMORLINE_SASL_"),
        ("PLAIN", {"sasl_username": None}, "go together"),
        ("PLAIN", {"broker": f"user:{PASSWORD}@127.0.0.1:9"}, "use `sasl_username`"),
        ("no TLS", {"sasl_mechanism": "plain"}, "correct RUMORLINE_SASL_MECHANISM"),
        ("no TLS", {"tls": None}, "RUMORLINE_TLS=false"),
        ("mutual", {"tls_cert": None}, "RUMORLINE_TLS_CERT"),
        ("mutual", {"tls_key_password": None}, "RUMORLINE_TLS_KEY_PASSWORD"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_fix(rumorline, ways, way, mistake, fix):
    rumorline.settings |= {name: v for name, v in (ways[way] | mistake).items() if v is not None}
    (line,) = rumorline.run("serve", fails=True).stderr.splitlines()
    assert fix in line
    assert PASSWORD not in line


def test_a_broker_that_is_not_there_is_named():
    address = f"127.0.0.1:{choose_port(None)}"
    with (
        patch("pipeline.kafka.security.CONNECT_SECONDS", 0),
        pytest.raises(UserError, match=f"{address}.*RUMORLINE_BROKER"),
    ):
        create_topics(load_settings(broker=address))


def test_a_password_in_the_storage_url_is_not_shown(rumorline):
    rumorline.settings["storage"] = f"nosuchscheme://user:{PASSWORD}@127.0.0.1/models"
    assert "user:***@" in rumorline.run("models", "list", fails=True).stderr


@pytest.mark.parametrize("topic", ["labels", "rumorline-roots-input", "rumorline-snapshots"])
def test_a_topic_with_the_wrong_partition_count_is_named(deployment, topic):
    name = deployment.settings["topic_prefix"] + topic
    administer(
        deployment.settings["broker"], lambda admin: admin.create_topics([NewTopic(name, 3, 1)])
    )
    (line,) = deployment.run("serve", fails=True).stderr.splitlines()
    assert f"{name} has 3 partitions" in line
    assert "delete it" in line
