"""The paper's network in idiomatic PyTorch, and its attributions by Captum."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def train(counts: np.ndarray, labels: np.ndarray, epochs: int, fused: bool) -> None:
    """One layer of 128 on a matrix in memory, sliced, which is faster than a DataLoader. `fused` is Adam's option."""
    rows, truth = torch.from_numpy(counts).to(DEVICE), torch.from_numpy(labels).to(DEVICE)
    hidden, output = nn.Linear(counts.shape[1], 128), nn.Linear(128, int(labels.max()) + 1)
    network = nn.Sequential(hidden, nn.ReLU(), output).to(DEVICE)
    groups: Any = [{"params": [hidden.weight], "weight_decay": 2e-2}, {"params": [hidden.bias, *output.parameters()]}]
    optimizer = torch.optim.Adam(groups, lr=3e-4, fused=fused or None)
    torch.set_flush_denormal(True)  # as XLA does; decayed weights would slow the loop down otherwise
    for _ in range(epochs):
        for batch in torch.randperm(len(rows), device=DEVICE).split(32):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(rows[batch]), truth[batch]).backward()
            optimizer.step()
    output.bias.cpu()  # waits for a GPU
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
    explainer = IntegratedGradients(nn.Sequential(*layers).to(DEVICE))
    size = 16 if DEVICE.type == "cpu" else 512  # within a CPU's cache; enough to fill a GPU
    columns = (torch.tensor(column, device=DEVICE).split(size) for column in (counts.astype(np.float32), target))
    found = [explainer.attribute(rows, target=types, n_steps=steps) for rows, types in zip(*columns, strict=True)]
    return torch.cat(found).cpu().numpy()
