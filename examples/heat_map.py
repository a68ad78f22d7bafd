"""A small network learns a heat map for Ant System from tours that `solve_many` labels. It needs PyTorch."""

import numpy as np
import torch
from torch import nn

import formicary

CITIES, NEAREST, WIDTH = 100, 12, 32


class EdgeNetwork(nn.Module):
    """Each city scores the edges to its nearest others, after a few rounds of messages along them."""

    def __init__(self, layers=4):
        super().__init__()
        self.embed, self.score = nn.Linear(2, WIDTH), nn.Linear(WIDTH, 1)
        self.at_cities = nn.ModuleList(nn.Linear(2 * WIDTH, 2 * WIDTH) for _ in range(layers))
        self.at_edges = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH)) for _ in range(layers)
        )

    def forward(self, points):
        nearest = torch.cdist(points, points).topk(NEAREST + 1, largest=False)
        lengths, heads = nearest.values[..., 1:], nearest.indices[..., 1:]
        ranks = torch.linspace(0, 1, NEAREST).expand_as(lengths)
        edges = self.embed(torch.stack([lengths * points.shape[1] ** 0.5, ranks], -1))
        problems = torch.arange(len(points))[:, None, None]
        for at_cities, at_edges in zip(self.at_cities, self.at_edges, strict=True):
            pooled = torch.cat([edges.mean(2), (edges * edges.softmax(2)).sum(2)], -1)
            own, sent = at_cities(pooled).chunk(2, -1)
            edges = edges + at_edges(edges + own[:, :, None] + sent[problems, heads])
        return heads, self.score(edges)[..., 0]


def trained(problems=4000, batch=8, epochs=2):
    points = np.random.default_rng(0).random((problems, CITIES, 2), np.float32)
    tours = torch.from_numpy(formicary.solve_many(points).tours)
    following = torch.empty_like(tours).scatter_(1, tours, tours.roll(-1, 1))
    preceding = torch.empty_like(tours).scatter_(1, tours, tours.roll(1, 1))
    network = EdgeNetwork()
    optimiser = torch.optim.Adam(network.parameters())
    batches = torch.arange(problems).split(batch) * epochs
    cooling = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, len(batches))
    for rows in batches:
        heads, scores = network(torch.from_numpy(points)[rows])
        in_tour = (heads == following[rows, :, None]) | (heads == preceding[rows, :, None])
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(scores, in_tour.float()).backward()
        optimiser.step()
        cooling.step()
    return network


@torch.no_grad()
def heat_map(network, points):
    heads, scores = network(torch.tensor(points, dtype=torch.float32)[None])
    heat = torch.zeros(len(points), len(points)).scatter_(1, heads[0], scores[0].sigmoid())
    return (heat + heat.T).numpy()


def ant_system(points, heuristic, beta):
    options = {"algorithm": "as", "colonies": 1, "ants": 25, "iterations": 50}
    return formicary.solve(points, heuristic=heuristic, beta=beta, **options).length


if __name__ == "__main__":
    torch.manual_seed(0)
    network, unseen = trained(), np.random.default_rng(1).random((50, CITIES, 2))
    shortest, gaps = formicary.solve_many(unseen).lengths, {}
    maps = {"1 / distance": [None] * len(unseen), "heat map": [heat_map(network, each) for each in unseen]}
    for name, heuristics in maps.items():
        for beta in (1, 2, 5):
            lengths = [ant_system(*each, beta) for each in zip(unseen, heuristics, strict=True)]
            gaps[name, beta] = 100 * (lengths / shortest - 1).mean()
            print(f"{name}, beta {beta}: {gaps[name, beta]:.1f}% above the labels")
