"""The histogram of traffic on the short branch, for equal branches and for one twice as long."""

import sys

from matplotlib.figure import Figure

from formicary.envs.bridge import short_branch_traffic

figure = Figure((9, 3), layout="constrained")
for axes, ratio in zip(figure.subplots(1, 2, sharey=True), (1, 2), strict=True):
    shares = 100 * short_branch_traffic(ratio, trials=1000)
    axes.hist(shares, bins=range(0, 101, 5), color="#0072b2", rwidth=0.9)
    axes.set(title=f"r = {ratio}", xlabel="percent of crossings on the short branch", ylabel="trials")
    print(f"r = {ratio}: under 20% in {(shares < 20).sum()} trials, over 80% in {(shares > 80).sum()}")
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "double-bridge.png")
