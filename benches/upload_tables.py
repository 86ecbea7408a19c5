"""The upload benchmark's tables: costs, requests, ratios and targets."""

from collections.abc import Iterator, Mapping, Sequence

from tools import EARLIER, Cost, median_cost, print_table
from upload_arena import Run
from upload_commands import PEER_COMMANDS
from upload_rows import MOST_OVER_EARLIER, MOST_REQUESTS_A_FILE, MOST_TENFOLD_GROWTH, Row

FIELD_NAMES = {"wall_s": "wall", "cpu_s": "CPU", "peak_mib": "peak memory"}

Lines = Iterator[Sequence[object]]


class Result:
    def __init__(self, row: Row, runs: Mapping[str, Sequence[Run]]) -> None:
        self.row = row
        self.runs = runs
        self.medians = {tool: median_cost([run.cost for run in its_runs]) for tool, its_runs in runs.items()}
        peers = [tool for tool in runs if tool in PEER_COMMANDS]
        self.fastest_peer = min(peers, key=lambda tool: self.medians[tool].wall_s, default=None)

    @property
    def ours(self) -> Cost:
        return self.medians["settle"]

    @property
    def is_timed(self) -> bool:
        """False for the rows that are there only to count requests."""
        return self.row.link != "counted" or self.row.mode == "mirror"

    def over(self, tool: str) -> dict[str, float]:
        """settle's medians as multiples of the tool's, by field of `Cost`."""
        return {name: getattr(self.ours, name) / getattr(self.medians[tool], name) for name in FIELD_NAMES}


def _verdict(figure: float, limit: float) -> str:
    return "met" if figure <= limit else "**missed**"


def _cost_lines(result: Result) -> Lines:
    if not result.is_timed:
        return
    for position, (tool, median) in enumerate(result.medians.items()):
        walls = [run.cost.wall_s for run in result.runs[tool]]
        spread = f"{len(walls)} ({min(walls):.3g} to {max(walls):.3g})" if len(walls) > 1 else "1"
        title = "" if position else result.row.title
        yield title, tool, f"{median.wall_s:.3g}", f"{median.cpu_s:.3g}", f"{median.peak_mib:.0f}", spread


def _request_lines(result: Result) -> Lines:
    if result.row.link == "counted":
        yield result.row.title, ", ".join(f"{tool} {runs[-1].requests:,}" for tool, runs in result.runs.items())


def _peer_lines(result: Result) -> Lines:
    if result.is_timed and (peer := result.fastest_peer):
        yield result.row.title, peer, *(f"{ratio:.2f}" for ratio in result.over(peer).values())


def _earlier_lines(result: Result) -> Lines:
    if result.is_timed and EARLIER in result.runs:
        ratios = result.over(EARLIER).values()
        yield result.row.title, *(f"{ratio:.3f}" for ratio in ratios), _verdict(max(ratios), MOST_OVER_EARLIER)


def _targets(result: Result, by_name: Mapping[str, Result]) -> Iterator[tuple[str, float, float]]:
    """What is judged, settle's figure, and the most that it may be."""
    row = result.row
    if peer := result.fastest_peer:
        for name, limit in row.ratios.items():
            yield f"{FIELD_NAMES[name]} / {peer}'s", result.over(peer)[name], limit
    if row.link == "counted" and row.mode == "upload":
        yield "requests a file", result.runs["settle"][-1].requests / row.files, MOST_REQUESTS_A_FILE
    if row.tenth and row.tenth in by_name:
        yield "wall / that of a tenth", result.ours.wall_s / by_name[row.tenth].ours.wall_s, MOST_TENFOLD_GROWTH
    if row.upload and row.upload in by_name:
        yield "peak memory / the upload's", result.ours.peak_mib / by_name[row.upload].ours.peak_mib, 1.0
    if row.most_mib:
        yield "peak memory, MiB", result.ours.peak_mib, row.most_mib


def print_results(results: Mapping[str, Result]) -> None:
    ours = {name: result for name, result in results.items() if "settle" in result.runs}

    def target_lines(result: Result) -> Lines:
        for what, figure, limit in _targets(result, ours):
            yield result.row.title, what, f"{figure:.4g}", limit, _verdict(figure, limit)

    ratios = ["Wall", "CPU", "Peak memory"]
    tables = [
        (["Work", "Tool", "Wall, s", "CPU, s", "Peak, MiB", "Runs (wall range)"], _cost_lines, results),
        (["Work", "Requests"], _request_lines, results),
        (["settle over the fastest peer", "Peer", *ratios], _peer_lines, ours),
        (["settle over the earlier build", *ratios, f"Each at most {MOST_OVER_EARLIER}"], _earlier_lines, ours),
        (["Work", "Measure", "settle", "Target, at most", "Result"], target_lines, ours),
    ]
    for header, lines_of, shown in tables:
        if lines := [line for result in shown.values() for line in lines_of(result)]:
            print_table(header, lines)
