"""Would this panel be enough for plasma, and at what depth? `python examples/panel_design.py COHORT PANEL [STEPS]`

COHORT holds exomes or genomes, and PANEL is a name such as IMPACT410, or a BED file. The plasma is simulated from the
tumours' calls, with no sequencing errors, so the answer is a best case.
"""

import sys

import polars as pl

import oncorigin

FRACTIONS, DEPTHS = [0.001, 0.003, 0.01, 0.03, 0.1], [300, 1000, 10_000]
ENOUGH = 0.9  # of the accuracy that the panel has on the tumours themselves

cohort, panel = oncorigin.Cohort.load(sys.argv[1]), sys.argv[2]
steps = int(sys.argv[3]) if sys.argv[3:] else None
model = oncorigin.train(cohort, targets=panel, tumour_fraction=FRACTIONS, depth=max(DEPTHS), steps=steps)

on_tissue = oncorigin.evaluate(model, cohort, targets=panel)["results"][0]["tissue_accuracy"]
in_plasma = oncorigin.evaluate(model, cohort, targets=panel, tumour_fraction=FRACTIONS, depth=DEPTHS, draws=3)
oncorigin.plots.plasma(in_plasma).savefig("panel_design.png", dpi=150)

results = in_plasma.to_polars()
print(results.pivot("depth", index="tumour_fraction", values="tissue_accuracy"))
enough = results.filter(pl.col("tissue_accuracy") >= ENOUGH * on_tissue)
for depth, fraction in enough.group_by("depth").agg(pl.min("tumour_fraction")).sort("depth").rows():
    print(f"{depth:,}x is enough from a tumour fraction of {fraction:.1%}")
print(f"accuracy by tissue on the tumours themselves: {on_tissue:.2f}")
