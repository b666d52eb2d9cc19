"""A real S3 server on loopback, and a proxy in front of it that counts, delays or fails requests."""

import http.client
import json
import shutil
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.session import Session

from tests.support.servers import free_port, serving

BUCKET = "lakes"
KEY, SECRET = "test-key", "test-secret"


def has_server():
    return shutil.which("weed") is not None


def aws_settings(port):
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


@contextmanager
def s3_server(folder):
    """Run SeaweedFS with one bucket, and give its port."""
    identity = {
        "name": "test",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    command = [
        *(
            "weed",
            "server",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            f"-dir={folder}",
            "-master.telemetry=false",
        ),
        *("-s3", f"-s3.config={folder}/s3.json", "-s3.port.iceberg=0", "-master.raftHashicorp"),
        *("-master.volumeSizeLimitMB=1024", "-volume.max=100"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    with serving(command, ports["s3.port"], folder / "server.log", cwd=folder):
        _create_bucket(ports["s3.port"])
        yield ports["s3.port"]


def _create_bucket(port):
    client = Session().create_client(
        "s3",
        region_name="us-east-1",
        endpoint_url=f"http://127.0.0.1:{port}",
        aws_access_key_id=KEY,
        aws_secret_access_key=SECRET,
        config=Config(retries={"max_attempts": 0}),
    )
    for _ in range(300):
        with suppress(BotoCoreError, ClientError):
            client.create_bucket(Bucket=BUCKET)
        with suppress(BotoCoreError, ClientError):
            return client.put_object(Bucket=BUCKET, Key="ready", Body=b"x" * 2048)
        time.sleep(0.2)
    raise RuntimeError("The S3 server did not become writable.")


class Proxy(ThreadingHTTPServer):
    """`meddle(method, path, forward)` gives a reply (status, headers, body); `forward()` the real one."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, server_port):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.target = server_port
        self.meddle = lambda method, path, forward: forward()
        self.seen = []  # Each request's method, path and bytes of reply.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))

        def forward():
            upstream = http.client.HTTPConnection("127.0.0.1", self.server.target)
            upstream.request(self.command, self.path, body, dict(self.headers))
            with upstream.getresponse() as reply:
                answer = reply.status, dict(reply.getheaders()), reply.read()
            upstream.close()
            return answer

        status, headers, content = self.server.meddle(self.command, self.path, forward)
        self.server.seen.append((self.command, self.path, len(content)))
        self.send_response_only(status)
        headers.pop("Transfer-Encoding", None)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_HEAD = do_DELETE = relay

    def log_message(self, *_):
        pass
