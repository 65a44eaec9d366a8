"""Real store software on loopback: Azurite and MinIO, as `make stores` installs them."""

import os
import secrets
import shutil
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

from azure.storage.blob import BlobServiceClient
from minio import Minio

from harness.deployment import Processes, answers, free_port, wait_for

_INSTALLED = Path(__file__).parents[1] / ".venv-stores"
_SEARCHED = os.pathsep.join(
    [str(_INSTALLED / "node_modules" / ".bin"), str(_INSTALLED / "minio" / "bin"), *os.get_exec_path()]
)


class NotInstalled(Exception):
    """A store's server is not on this machine."""


def _program(name):
    if not (path := shutil.which(name, path=_SEARCHED)):
        raise NotInstalled(f"{name} is not installed; `make stores` installs it")
    return path


@contextmanager
def azurite(folder):
    """Gives the connection string of an account with a key of its own."""
    port, key = free_port(), b64encode(secrets.token_bytes(64)).decode()
    url = f"http://127.0.0.1:{port}/osdu"
    command = [_program("azurite-blob"), "--blobHost", "127.0.0.1", "--blobPort", str(port), "--location", str(folder)]
    # Azure's library is often newer than the newest version that Azurite knows.
    command += ["--disableTelemetry", "--skipApiVersionCheck", "--silent"]
    with Processes(folder) as processes:
        processes.start("azurite", command, env=os.environ | {"AZURITE_ACCOUNTS": f"osdu:{key}"})
        wait_for(lambda: answers(url), "Azurite")
        yield f"DefaultEndpointsProtocol=http;AccountName=osdu;AccountKey={key};BlobEndpoint={url};"


def new_container(connection_string):
    return BlobServiceClient.from_connection_string(connection_string).create_container(f"c{secrets.token_hex(8)}")


@contextmanager
def minio(folder):
    """Gives a client with every right."""
    address, password = f"127.0.0.1:{free_port()}", secrets.token_hex(16)
    settings = {"ROOT_USER": "osdu", "ROOT_PASSWORD": password, "BROWSER": "off", "UPDATE": "off"}
    command = [
        _program("minio"),
        "server",
        "--quiet",
        "--address",
        address,
        "--certs-dir",
        folder / "certs",
        folder / "data",
    ]
    with Processes(folder) as processes:
        processes.start("minio", command, env=os.environ | {f"MINIO_{name}": value for name, value in settings.items()})
        wait_for(lambda: answers(f"http://{address}/minio/health/cluster"), "MinIO")
        yield Minio(address, "osdu", password, secure=False, region="us-east-1")
