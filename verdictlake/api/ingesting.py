"""Reading logs, scores and human grades into a lake."""

import os
from collections.abc import Mapping
from typing import Any

import polars as pl

from pipelines.ingest.options import Options
from pipelines.ingest.result import Imported, Ingested
from pipelines.progress import SILENT, Progress
from verdictlake.api import LakePart
from warehouse.errors import VerdictlakeError

_FILE_KINDS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")  # A file's content already tells these.


class Ingesting(LakePart):
    def ingest(
        self,
        *sources: Any,
        format: str | None = None,
        agent: str | None = None,
        map: Mapping[str, str] | None = None,
        date_order: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        dry_run: bool = False,
        workers: int | None = None,
        cluster: Any = None,
        progress: Progress = SILENT,
    ) -> Ingested:
        """Read files, folders, globs and Polars or pandas frames. Reading again adds nothing.

        `map` gives the column of a field, as in `{"input": "Frage"}`. A bad record raises nothing: it is
        counted in the result and stored in the `rejects` view. A dry run fills `previews` and stores nothing.
        """
        from pipelines.ingest import job, preview
        from pipelines.ingest.formats import all_formats
        from pipelines.ingest.formats.own import FIELDS
        from pipelines.ingest.sources import find_sources

        format = None if format and format.lower() in _FILE_KINDS else format
        options = Options(format, agent or None, dict(map or {}), date_order, decimal, encoding)
        options.check_names(FIELDS, all_formats())
        paths, frames = _paths_and_frames(sources)
        files = find_sources(paths)
        if dry_run:
            return preview.preview(files, frames, options)
        return job.ingest(self.store, files, frames, options, workers, cluster, progress)

    def import_scores(
        self,
        source: Any,
        *,
        map: Mapping[str, str] | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
        progress: Progress = SILENT,
    ) -> Imported:
        """Store verdicts from a file or frame of `run_id, judge, rubric, score[, reasoning, graded_at]`."""
        from pipelines.alerts import after_job
        from pipelines.ingest.imports import import_scores

        options = Options(mapping=dict(map or {}), date_order=date_order, encoding=encoding)
        result = import_scores(self.store, source, options)
        after_job(self.store, progress)
        return result

    def import_grades(
        self,
        source: Any,
        *,
        random: bool = False,
        map: Mapping[str, str] | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
    ) -> Imported:
        """Store human grades from a file or frame of `run_id, reviewer, stars[, rubric, note, graded_at]`.

        Set `random` only if the runs were drawn at random: such grades may correct a judge's mean.
        """
        from pipelines.ingest.imports import import_grades

        options = Options(mapping=dict(map or {}), date_order=date_order, encoding=encoding)
        return import_grades(self.store, source, options, is_random=random)

    def add_grade(
        self,
        run_id: str,
        reviewer: str,
        stars: int,
        rubric: str | None = None,
        note: str | None = None,
        random: bool = False,
    ) -> None:
        """Store one person's 1 to 5 stars for a run. It replaces their earlier grade of the same rubric."""
        from pipelines.ingest.imports import add_grade

        grade = {"run_id": run_id, "reviewer": reviewer, "stars": stars, "rubric": rubric, "note": note}
        add_grade(self.store, grade, is_random=random)


def _paths_and_frames(sources: Any) -> tuple[list[Any], list[Any]]:
    if isinstance(sources, str | os.PathLike):
        return [sources], []
    if isinstance(sources, pl.LazyFrame):
        sources = sources.collect()
    if hasattr(sources, "columns"):
        return [], [sources]
    if isinstance(sources, Mapping | bytes) or not hasattr(sources, "__iter__"):
        raise VerdictlakeError(f"Give paths, or a Polars or pandas frame, not {type(sources).__name__}.")
    found = [_paths_and_frames(each) for each in sources]
    return [path for paths, _ in found for path in paths], [frame for _, frames in found for frame in frames]
