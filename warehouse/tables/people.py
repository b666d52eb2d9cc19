"""What people said and did."""

from warehouse.tables import FLAG, INTEGER, TEXT, TIME, Table, columns

# A reviewer's latest row for a run and rubric is their grade.
HUMAN_GRADES = Table(
    "human_grades",
    columns(
        run_id=TEXT,
        reviewer=TEXT,
        stars=INTEGER,  # 1 to 5; null for feedback that has only a note.
        rubric=TEXT,
        note=TEXT,
        is_random=FLAG,  # The run was drawn at random, so the grade can estimate a mean.
        graded_at=TIME,
    ),
)

AUDIT = Table("audit", columns(happened_at=TIME, actor=TEXT, action=TEXT, subject=TEXT, detail=TEXT))
