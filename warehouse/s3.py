"""Reaches S3 with the usual AWS settings: environment variables, profiles, SSO or a role."""

import os
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import duckdb
from botocore.exceptions import BotoCoreError
from botocore.session import Session
from fsspec.spec import AbstractBufferedFile, AbstractFileSystem
from obstore.store import S3Store

from warehouse.errors import StorageError

if TYPE_CHECKING:
    from obstore.store import S3Credential

# A query on S3 mostly waits, so it gains from far more threads than there are cores.
_QUERY_THREADS = 32


class Bucket:
    """The objects under one `s3://bucket/prefix`."""

    def __init__(self, uri: str) -> None:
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
        if not endpoint.endswith(".amazonaws.com"):
            self._settings["endpoint"] = endpoint
        self._allows_http = endpoint.startswith("http://")
        self.objects = S3Store.from_url(
            uri,
            credential_provider=self._current_credentials,
            client_options={"allow_http": self._allows_http, "timeout": timedelta(minutes=5)},
            retry_config={"retry_timeout": timedelta(minutes=1)},
            **self._settings,
        )

    def delta_options(self) -> dict[str, str]:
        keys = self._credentials.get_frozen_credentials()
        options = self._settings | {
            "access_key_id": keys.access_key,
            "secret_access_key": keys.secret_key,
            "session_token": keys.token,
            "allow_http": str(self._allows_http).lower(),
        }
        return {f"aws_{name}": value for name, value in options.items() if value}

    def attach(self, connection: duckdb.DuckDBPyConnection, sizes: Mapping[str, int]) -> None:
        """Stand in for DuckDB's own S3 reader, which is a download."""
        connection.register_filesystem(_DataFiles(self.objects, self._uri, sizes))
        connection.execute(f"set global threads = {max(_QUERY_THREADS, os.cpu_count() or 1)}")

    def _current_credentials(self) -> "S3Credential":
        keys = self._credentials.get_frozen_credentials()  # Renews them when they are about to expire.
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

    def __init__(self, objects: S3Store, uri: str, sizes: Mapping[str, int]) -> None:
        super().__init__()
        self._objects, self._uri, self._sizes = objects, uri, sizes

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        path = self._strip_protocol(path)
        if (size := self._sizes.get(f"s3://{path}")) is None:
            raise FileNotFoundError(path)
        return {"name": path, "size": size, "type": "file"}

    def modified(self, path: str) -> datetime:
        return datetime(2000, 1, 1, tzinfo=UTC)

    def cat_file(self, path: str, start: int, end: int) -> bytes:
        key = f"s3://{path}".removeprefix(f"{self._uri}/")
        return bytes(self._objects.get_range(key, start=start, end=end))

    def _open(self, path: str, mode: str = "rb", **_: Any) -> AbstractBufferedFile:
        if mode != "rb":
            raise PermissionError(path)
        return AbstractBufferedFile(self, path, cache_type="none")
