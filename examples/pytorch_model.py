"""A PyTorch model on the endless stream of draws: `python examples/pytorch_model.py COHORT [STEPS]`."""

import sys
from itertools import islice

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader

import oncorigin


def main(path, steps=1000):
    cohort = oncorigin.Cohort.load(path)
    types, labels = np.unique(cohort.labels, return_inverse=True)
    donors = np.unique(cohort.donors, return_inverse=True)[1]
    held_out = (np.random.default_rng(0).random(donors.max() + 1) < 0.2)[donors]  # whole donors
    labels = torch.from_numpy(labels)

    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Linear(len(cohort.feature_names), 128), nn.ReLU(), nn.Dropout(0.2), nn.Linear(128, len(types))
    )
    optimizer = torch.optim.AdamW(network.parameters(), 3e-3)
    stream = cohort.stream([0.02, 0.1, 0.5, 1], samples=~held_out, batch_size=256)
    for batch in islice(DataLoader(stream, batch_size=None, num_workers=2), int(steps)):
        optimizer.zero_grad()
        nn.functional.cross_entropy(network(batch.counts.float().log1p()), labels[batch.sample]).backward()
        optimizer.step()

    network.eval()
    for rate in (0.02, 0.1, 1):
        draws = DataLoader(cohort.augment(rate, copies=10, samples=held_out), batch_size=None)
        right = [network(batch.counts.float().log1p()).argmax(dim=1) == labels[batch.sample] for batch in draws]
        print(f"accuracy on held-out donors, thinned to {rate:.0%}: {torch.cat(right).float().mean():.2f}")


if __name__ == "__main__":  # the loader's workers import this file
    main(*sys.argv[1:])
