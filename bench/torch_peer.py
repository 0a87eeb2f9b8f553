"""The paper's network in idiomatic PyTorch, and its attributions by Captum."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn


def train(counts: np.ndarray, labels: np.ndarray, epochs: int, fused: bool) -> None:
    """One layer of 128 on a matrix in memory, sliced, which is faster than a DataLoader. `fused` is Adam's option."""
    rows, truth = torch.from_numpy(counts), torch.from_numpy(labels)
    hidden, output = nn.Linear(counts.shape[1], 128), nn.Linear(128, int(labels.max()) + 1)
    network = nn.Sequential(hidden, nn.ReLU(), output)
    groups: Any = [{"params": [hidden.weight], "weight_decay": 2e-2}, {"params": [hidden.bias, *output.parameters()]}]
    optimizer = torch.optim.Adam(groups, lr=3e-4, fused=fused or None)
    torch.set_flush_denormal(True)  # as XLA does; decayed weights would slow the loop down otherwise
    for _ in range(epochs):
        for batch in torch.randperm(len(rows)).split(32):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(rows[batch]), truth[batch]).backward()
            optimizer.step()
    torch.set_flush_denormal(False)


def captum_attributions(
    weights: Mapping[str, np.ndarray], counts: np.ndarray, target: np.ndarray, steps: int
) -> np.ndarray:
    """`weights` are those of a paper network with one stack of ReLU layers."""
    from captum.attr import IntegratedGradients

    layers: list[nn.Module] = []
    for name in [*sorted(name for name in weights if name.startswith("stacks") and "kernel" in name), "output/kernel"]:
        layer = nn.Linear(*weights[name].shape)
        layer.load_state_dict(
            {"weight": torch.tensor(weights[name].T), "bias": torch.tensor(weights[name.replace("kernel", "bias")])}
        )
        layers += [layer.requires_grad_(False), nn.Softmax(1) if name == "output/kernel" else nn.ReLU()]
    explainer = IntegratedGradients(nn.Sequential(*layers))
    blocks = zip(torch.tensor(counts.astype(np.float32)).split(16), torch.tensor(target).split(16), strict=True)
    return np.concatenate([explainer.attribute(rows, target=types, n_steps=steps).numpy() for rows, types in blocks])
