-- One row per unfinished backfill or regrade, judge and rule.
from stored_backfills
