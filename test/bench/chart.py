"""The headline rows as a bar chart."""

from matplotlib import pyplot, ticker
from report import mean_speed_up, number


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
