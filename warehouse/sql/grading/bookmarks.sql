-- One row per judge.
from stored_bookmarks
