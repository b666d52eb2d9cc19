"""Counts the requests and bytes of an Overview on S3, and times it with 50 ms added to each request."""

import os
import sys
import time
from pathlib import Path

from benchmarks.figures import overview
from benchmarks.harness import print_table, scratch, timed
from benchmarks.lakes import kept_lake, last_day
from tests.support import s3
from verdictlake import Lake


def delayed(method: str, path: str, forward):
    time.sleep(0.05)
    return forward()


def main(runs: int = 100_000) -> None:
    local = kept_lake(runs)
    end, rows = last_day(local), []
    overview(local.slice(end=end))
    with s3.s3_server(scratch("s3")) as port, s3.Proxy(port) as proxy:
        os.environ.update(s3.aws_settings(proxy.server_port))
        remote = Lake(f"s3://{s3.BUCKET}/lake")
        for file in filter(Path.is_file, Path(local.path).rglob("*")):
            remote.store.location.objects.put(str(file.relative_to(local.path)), file)
        proxy.meddle = delayed
        for name in ("First Overview", "Again"):
            proxy.seen.clear()
            seconds = timed(lambda: overview(remote.slice(end=end)))
            megabytes = sum(size for *_, size in proxy.seen) / 1e6
            rows.append([name, len(proxy.seen), f"{megabytes:.1f} MB", f"{seconds:.2f} s"])
    print_table([f"{runs * 10:,} verdicts", "Requests", "Read", "Time"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
