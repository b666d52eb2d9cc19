-- One row per judge.
from stored_judge_bookmarks
