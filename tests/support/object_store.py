"""S3, served by moto on loopback."""

import subprocess
import sys
from subprocess import DEVNULL, PIPE

import boto3
import pytest

SECRET = "a-secret-that-must-stay-out-of-everything"


@pytest.fixture
def endpoint():
    """In a process of its own, because delta-rs holds the GIL during some requests."""
    serve = (
        "import sys; from moto.server import ThreadedMotoServer as Server; server = Server('127.0.0.1', 0, False); "
        "server.start(); print(server.get_host_and_port()[1], flush=True); sys.stdin.read()"
    )
    with subprocess.Popen([sys.executable, "-c", serve], stdin=PIPE, stdout=PIPE, stderr=DEVNULL, text=True) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}"


@pytest.fixture
def bucket(endpoint, monkeypatch):
    settings = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "tester",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_ALLOW_HTTP": "true",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    return boto3.resource("s3", endpoint_url=endpoint).create_bucket(Bucket="bucket")
