"""Reaches S3 with the usual AWS settings: environment variables, profiles, SSO or a role."""

import os
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import duckdb
from botocore.exceptions import BotoCoreError, ClientError
from botocore.session import Session
from fsspec.spec import AbstractBufferedFile, AbstractFileSystem
from obstore.store import S3Store

from warehouse.errors import StorageError, VerdictlakeError

if TYPE_CHECKING:
    from obstore.store import S3Credential

ReadRange = Callable[[str, int, int], bytes]

# A query on S3 mostly waits, so it gains from far more threads than there are cores.
_QUERY_THREADS = 32
_RETRY_SECONDS = 60
_LONGEST_PAUSE_MS = 5_000
_MOST_RETRIES = 1_000  # So that time is the limit: the usual ten are spent in a few seconds.
# obstore and deltalake read the address as a URL, and DuckDB as a pattern.
_MISREAD = re.compile(r"[#?*\[]|%[0-9a-fA-F]{2}|/\.{1,2}(?=/|$)")


class Bucket:
    """The objects under one `s3://bucket/prefix`."""

    def __init__(self, uri: str) -> None:
        if not re.match(r"s3://[\w.-]+(/|$)", uri, re.ASCII):
            raise VerdictlakeError(f"{uri}: this names no bucket. Write s3://bucket/prefix.")
        if misread := _MISREAD.search(uri):
            raise VerdictlakeError(f'{uri}: a lake\'s prefix cannot hold "{misread[0]}". Choose another.')
        self._uri = uri
        try:
            session = Session()
            self._credentials = session.get_credentials()
            if self._credentials is None:
                raise StorageError(f"{uri}: found no AWS credentials. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID.")
            client = session.create_client("s3", region_name=os.environ.get("AWS_REGION"))
        except (BotoCoreError, ValueError) as error:
            raise StorageError(f"{uri}: cannot use the AWS settings: {error}") from error
        region, endpoint = client.meta.region_name, client.meta.endpoint_url
        self._settings: dict[str, Any] = {"region": "us-east-1" if region == "aws-global" else region}
        if endpoint not in ("https://s3.amazonaws.com", f"https://s3.{region}.amazonaws.com"):
            self._settings["endpoint"] = endpoint
        self._allows_http = endpoint.startswith("http://")
        self.objects = S3Store.from_url(
            uri,
            credential_provider=self._current_credentials,
            client_options={"allow_http": self._allows_http, "timeout": timedelta(minutes=5)},
            retry_config={
                "retry_timeout": timedelta(seconds=_RETRY_SECONDS),
                "max_retries": _MOST_RETRIES,
                "backoff": {"max_backoff": timedelta(milliseconds=_LONGEST_PAUSE_MS)},
            },
            **self._settings,
        )

    def delta_options(self) -> dict[str, str]:
        keys = self._current_credentials()
        options = self._settings | {
            "access_key_id": keys["access_key_id"],
            "secret_access_key": keys["secret_access_key"],
            "session_token": keys["token"],
            "allow_http": str(self._allows_http).lower(),
        }
        return {f"aws_{name}": value for name, value in options.items() if value} | {
            "retry_timeout": f"{_RETRY_SECONDS}s",
            "max_retries": str(_MOST_RETRIES),
            "backoff_config.max_backoff": f"{_LONGEST_PAUSE_MS}ms",
        }

    def attach(
        self, connection: duckdb.DuckDBPyConnection, sizes: Mapping[str, int], read: ReadRange
    ) -> None:
        """Stand in for DuckDB's own S3 reader, which is a download."""
        connection.register_filesystem(_DataFiles(read, self._uri, sizes))
        connection.execute(f"set global threads = {max(_QUERY_THREADS, os.cpu_count() or 1)}")

    def _current_credentials(self) -> "S3Credential":
        try:
            keys = self._credentials.get_frozen_credentials()  # Renews them when they are about to expire.
        except (BotoCoreError, ClientError, RuntimeError) as error:
            raise StorageError(f"{self._uri}: cannot renew the AWS credentials: {error}") from error
        return {
            "access_key_id": keys.access_key,
            "secret_access_key": keys.secret_key,
            "token": keys.token,
            "expires_at": datetime.now(UTC) + timedelta(minutes=9),
        }


class _DataFiles(AbstractFileSystem):  # type: ignore[misc]
    """A lake's files never change and their sizes are known, so only the bytes needed are asked for."""

    protocol = "s3"
    cachable = False

    def __init__(self, read: ReadRange, uri: str, sizes: Mapping[str, int]) -> None:
        super().__init__()
        self._read, self._uri, self._sizes = read, uri, sizes

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        path = self._strip_protocol(path)
        if (size := self._sizes.get(f"s3://{path}")) is None:
            raise FileNotFoundError(path)
        return {"name": path, "size": size, "type": "file"}

    def modified(self, path: str) -> datetime:
        return datetime(2000, 1, 1, tzinfo=UTC)

    def cat_file(self, path: str, start: int, end: int) -> bytes:
        key = f"s3://{path}".removeprefix(f"{self._uri}/")
        return self._read(key, start, end)

    def _open(self, path: str, mode: str = "rb", **_: Any) -> AbstractBufferedFile:
        if mode != "rb":
            raise PermissionError(path)
        return AbstractBufferedFile(self, path, cache_type="none")
