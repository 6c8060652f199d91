"""The results as Markdown tables."""

import re
import statistics
from typing import NamedTuple


class Result(NamedTuple):
    row: str
    title: str
    ours: float
    # Each peer's best figure and the method that gave it.
    peers: dict
    target: float | None

    @property
    def fastest(self):
        return min(self.peers, key=self.peers.get)

    @property
    def speed_up(self):
        return self.peers[self.fastest][0] / self.ours


def number(value):
    return f"{value:#.3g}" if value < 99.9 else f"{value:.0f}"


def table_line(cells):
    return f"| {' | '.join(cells)} |"


def table_head(headings):
    return f"{table_line(headings)}\n{'|---' * len(headings)}|"


def table_row(result, peers, methods=False):
    def cell(peer):
        if peer not in result.peers:
            return ""
        figure, method = result.peers[peer]
        text = f"**{number(figure)}**" if peer == result.fastest else number(figure)
        return f"{text} ({method})" if methods else text

    cells = [f"`{result.row}`", result.title, number(result.ours), *map(cell, peers)]
    missed = ", missed" if result.target and result.speed_up < result.target else ""
    target = f"{result.target}x{missed}" if result.target else ""
    return table_line([*cells, f"{number(result.speed_up)}x", target])


def mean_speed_up(results):
    return statistics.geometric_mean(result.speed_up for result in results)


def replace_section(page, name, text):
    """Rewrites what stands between the comments <!-- NAME --> and <!-- end -->."""
    pattern = re.compile(f"(<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    rewritten, count = pattern.subn(lambda match: f"{match[1]}{text}\n", page.read_text())
    if count != 1:
        raise SystemExit(f"{page} must hold '<!-- {name} -->' once, and then '<!-- end -->'")
    page.write_text(rewritten)
