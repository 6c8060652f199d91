"""The results as a Markdown table and as a chart."""

import re
import statistics
from typing import NamedTuple

from matplotlib import pyplot, ticker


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


def table_head(peers):
    headings = ["Row", "Workload", "opkiln", *peers, "Speed-up", "Target"]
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


def draw_chart(results, path):
    # Text stays text, and the same figures give the same file.
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "opkiln", "font.size": 9})
    figure, axes = pyplot.subplots(figsize=(9, 1.2 + 0.27 * len(results)), layout="constrained")
    results = sorted(results, key=lambda result: result.speed_up)
    titles, ratios = [r.title for r in results], [r.speed_up for r in results]
    colours = ["#2b7bba" if ratio >= 1 else "#d1603d" for ratio in ratios]
    axes.barh(titles, [ratio - 1 for ratio in ratios], left=1, color=colours, height=0.65)
    axes.plot([r.target for r in results], titles, "|", color="black", label="Target")
    axes.axvline(1, color="grey", linewidth=0.8)
    for place, result in enumerate(results):
        label = f"{number(result.speed_up)}x {result.fastest}"
        axes.text(1.01, place, label, va="center", transform=axes.get_yaxis_transform())
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}x"))
    axes.set_xlabel("Speed-up over the fastest peer")
    axes.set_title(f"Geometric mean: {number(mean_speed_up(results))}x", loc="left")
    axes.use_sticky_edges = False
    axes.margins(x=0.04, y=0.015)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", frameon=False)
    figure.savefig(path, metadata={"Date": None})


def replace_section(page, name, text):
    """Rewrites what stands between the comments <!-- NAME --> and <!-- end -->."""
    pattern = re.compile(f"(<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    rewritten, count = pattern.subn(lambda match: f"{match[1]}{text}\n", page.read_text())
    if count != 1:
        raise SystemExit(f"{page} must hold '<!-- {name} -->' once, and then '<!-- end -->'")
    page.write_text(rewritten)
