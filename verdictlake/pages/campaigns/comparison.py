"""Two campaigns, or two targets of one, test by test."""

import streamlit as st

from verdictlake.pages.kit import ui
from verdictlake.pages.kit.visit import Visit


def show(visit: Visit) -> None:
    from verdictlake.display import campaigns

    sides = {
        f"{row['campaign_id']}:{target}": (row["campaign_id"], target)
        for row in visit.lake.campaigns().to_dicts()
        for target in reversed(row["targets"])
    }
    if len(sides) < 2:
        advice = "Run another campaign on the same tests, or one with two targets."
        ui.empty("Nothing to compare yet", advice, ("Go to Campaigns", visit.link("campaigns")))
        return
    # Newest first, so the side that follows another is the natural one to set before it.
    labels = sorted(sides, key=lambda label: sides[label][0] != visit.param("id"))
    left, right = st.columns(2)
    with right:
        after = ui.url_choice("After", "after", labels)
    with left:
        before = ui.url_choice("Before", "before", [label for label in labels if label != after])
    campaign_id, target = sides[after]
    ui.show(
        campaigns.comparison(
            visit.lake.compare_campaigns(before, after),
            lambda test_id: visit.link("campaign", id=campaign_id, test=test_id, target=target),
        )
    )
