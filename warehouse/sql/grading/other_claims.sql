-- One row per claim that stays as it is. Those of jobs that have ended go.
from live_claims anti join changed using (grading_id)
