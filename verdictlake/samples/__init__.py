"""Sample test sets about an invented hosting company, and an agent to try them on. All data is synthetic."""

from pathlib import Path

_FOLDER = Path(__file__).parent
DEMO_CAMPAIGN = _FOLDER / "campaign.yaml"
TEST_SETS = sorted(_FOLDER.glob("test_sets/*.yaml"))
