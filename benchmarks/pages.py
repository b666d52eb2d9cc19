"""Times the start of the app and each of its pages, in a browser, on a small and a large lake.

Every round starts a new server, so no time is that of a cached page. Phoenix starts on an empty store that
it has migrated before, which is its best case.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from statistics import median
from urllib.parse import urlencode

from playwright.sync_api import Browser

from benchmarks.harness import machine, print_table, scratch
from benchmarks.lakes import AGENTS, kept_lake
from benchmarks.peers import peer_python, peer_version, phoenix_server
from tests.support.browser import App, chromium, serving_lake
from verdictlake import Lake

_START = "Command to a drawn Overview"
_POINT = '.mark-symbol.role-mark [aria-label*="Mean"]'
# Goes where a link would, and gives the milliseconds until the page has run and its chart is drawn.
_FOLLOW = """async ([address, point]) => {
    const app = document.querySelector("[data-test-script-state]");
    const start = performance.now();
    let hasRun = false;
    const observer = new MutationObserver(() => (hasRun = true));
    observer.observe(app, { attributeFilter: ["data-test-script-state"] });
    history.pushState({}, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
    const isDrawn = () => hasRun && app.dataset.testScriptState === "notRunning"
        && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
        && (!document.querySelector(".stVegaLiteChart") || document.querySelector(point));
    while (!isDrawn()) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    observer.disconnect();
    return performance.now() - start;
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--verdicts", type=int, nargs=2, default=[10_000, 1_000_000], metavar=("SMALL", "LARGE")
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    lakes = [kept_lake(verdicts // 10) for verdicts in options.verdicts]
    times: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    print(machine(), end="\n\n")
    with chromium() as browser:
        # Its first start migrates its store. The others alternate with ours, to meet the same load.
        peer_starts, peer_times = islice(_phoenix_starts(browser), 1, None), []
        for _ in range(options.rounds):
            for place, lake in enumerate(lakes):
                for name, seconds in _visit(browser, lake):
                    times[name][place].append(seconds)
            if not options.no_peer:
                peer_times.append(next(peer_starts))
        medians = {name: [median(each) for each in both] for name, both in times.items()}
        print_table(
            ["Step", *(f"{verdicts:,} verdicts" for verdicts in options.verdicts), "Ratio"],
            (
                [name, f"{small:.2f} s", f"{large:.2f} s", f"{large / small:.1f}x"]
                for name, (small, large) in medians.items()
            ),
        )
        if not options.no_peer:
            peer = median(peer_times)
            print_table(
                [
                    f"Phoenix {peer_version('phoenix')}, command to first page",
                    "Ours, on the large lake",
                    "Share",
                ],
                [[f"{peer:.2f} s", f"{medians[_START][1]:.2f} s", f"{medians[_START][1] / peer:.2f}"]],
            )


def _visit(browser: Browser, lake: Lake) -> Iterator[tuple[str, float]]:
    steps, log = _steps(lake), scratch("pages") / "app.log"
    app = App(browser, "")
    start = time.perf_counter()
    with serving_lake(lake.path, log=log) as url:
        app.page.goto(url, wait_until="commit")
        app.page.wait_for_function("point => document.querySelector(point)", arg=_POINT)
        yield _START, time.perf_counter() - start
        for name, (path, params) in steps.items():
            milliseconds = app.settle().page.evaluate(_FOLLOW, [f"{url}/{path}?{urlencode(params)}", _POINT])
            if app.page.locator(".vl-notice.vl-error").count():
                raise RuntimeError(f"{name}: {app.text()}\n{log.read_text()}")
            yield name, milliseconds / 1_000
        app.page.context.close()


def _steps(lake: Lake) -> dict[str, tuple[str, dict[str, object]]]:
    first, second = lake.runs(sort="oldest", limit=1)["run_id"].item(), lake.runs(limit=1)["run_id"].item()
    return {
        "Overview: one agent": ("", {"agent": AGENTS[0]}),
        "Overview: one rubric": ("", {"rubric": "accuracy"}),
        "Overview: 90 days": ("", {"window": "90d"}),
        "Runs": ("runs", {}),
        "Runs: next page": ("runs", {"page": 2}),
        "Runs: newest first": ("runs", {"sort": "newest"}),
        "Runs: search": ("runs", {"q": "refund"}),
        "Eval": ("eval", {"run": first}),
        "Eval: another run": ("eval", {"run": second}),
        "Agent": ("agent", {"agent": AGENTS[1]}),
        "Judge": ("judge", {"judge": "quality"}),
        "Judge: gradings": ("judge", {"judge": "quality", "tab": "gradings"}),
        "Judge: agreement": ("judge", {"judge": "quality", "tab": "agreement"}),
        "Explain": ("explain", {"agent": AGENTS[0], "rubric": "accuracy"}),
        "Evaluators": ("evaluators", {}),
        "Review": ("review", {}),
        "Candidates": ("candidates", {}),
        "SQL": ("sql", {}),
        "Settings": ("settings", {}),
        "Settings: spend": ("settings", {"tab": "spend"}),
    }


def _phoenix_starts(browser: Browser) -> Iterator[float]:
    peer_python("phoenix")
    folder = scratch("pages-phoenix")
    while True:
        page, start = App(browser, "").page, time.perf_counter()
        with phoenix_server(folder) as url:
            # Whatever its page would fetch from the web is left out, which can only save it time.
            page.route(
                lambda address: not address.startswith("http://127.0.0.1:"), lambda route: route.abort()
            )
            page.goto(url, wait_until="commit")
            page.get_by_text("default", exact=True).first.wait_for()
            seconds = time.perf_counter() - start
            page.context.close()
        yield seconds


if __name__ == "__main__":
    main()
