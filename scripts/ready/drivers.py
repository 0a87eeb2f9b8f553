"""How often each type has a coding change in each driver gene, from the training exomes."""

from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Floats
from oncorigin.engine.features.blocks.coding import Coding
from oncorigin.engine.genome.builds import BUILDS
from oncorigin.engine.genome.exons import cancer_genes, coding_exons
from scripts.ready.data import SPLIT, Data

# The TCGA projects of each type of the genome model. Any other type gets the mean of all projects.
PROJECTS = {
    "Biliary-AdenoCA": ["CHOL"],
    "Bladder": ["BLCA"],
    "Bone-Osteosarc": ["SARC"],
    "Bone/Soft Tissue": ["SARC"],
    "Breast-AdenoCA": ["BRCA"],
    "Cervix": ["CESC"],
    "CNS-GBM": ["GBM", "LGG"],
    "ColoRect-AdenoCA": ["COADREAD"],
    "Eso-AdenoCA": ["ESCA"],
    "Head-SCC": ["HNSC"],
    "Kidney-ChRCC": ["KICH"],
    "Kidney-RCC": ["KIRC", "KIRP"],
    "Liver-HCC": ["LIHC"],
    "Lung-AdenoCA": ["LUAD"],
    "Lung-SCC": ["LUSC"],
    "Lymph-BNHL": ["DLBC"],
    "Myeloid": ["LAML"],
    "Ovary-AdenoCA": ["OV"],
    "Panc-AdenoCA": ["PAAD"],
    "Prost-AdenoCA": ["PRAD"],
    "Skin-Melanoma": ["SKCM"],
    "Stomach-AdenoCA": ["STAD"],
    "Thy-AdenoCA": ["THCA"],
    "Uterus-AdenoCA": ["UCEC", "UCS"],
}
_MOST_SNVS = 1000  # in an exome that counts: a hypermutator has every gene changed by chance
_LEAST_SHARE, _LEAST_TUMOURS = 0.05, 8  # of some type, for a gene to be read
_PRIOR_TUMOURS = 30
_EXOME_BASES, _GENOME_BASES = 34e6, 2.8e9
_CHANGES_FOR_EACH_SNV = np.array([1, 0.01, 0.05])  # by chance: substitutions, in-frame indels and frameshifts


class Drivers(NamedTuple):
    block: Coding
    shares: Floats  # (outputs, columns): of tumours with the change, beyond chance
    passengers: Floats  # (columns,): the chance of the change for each SNV of a whole genome


def fit_drivers(data: Data, outputs: list[str]) -> Drivers:
    genes, exomes = cancer_genes(), data.cohort("cohorts/exomes")
    rows = np.flatnonzero((exomes.column(SPLIT) == "train") & (exomes.sizes <= _MOST_SNVS))
    changed, labels = exomes.with_blocks([Coding(genes)]).features(rows) > 0, exomes.labels[rows]
    exons = coding_exons(BUILDS["GRCh37"]).select(genes)
    bases = np.outer(np.bincount(exons.label, exons.last - exons.first + 1, len(genes)), _CHANGES_FOR_EACH_SNV).ravel()
    beyond_chance = changed + np.expm1(-np.outer(exomes.sizes[rows], bases / _EXOME_BASES))

    mean = np.mean([beyond_chance[labels == name].mean(axis=0) for name in sorted(set(labels))], axis=0).clip(1e-3)
    shares, is_driver = np.tile(mean, (len(outputs), 1)), np.zeros(len(mean), bool)
    for name, projects in PROJECTS.items():
        own = beyond_chance[np.isin(labels, projects)]
        found = own.sum(axis=0).clip(0)
        shares[outputs.index(name)] = (found + _PRIOR_TUMOURS * mean) / (len(own) + _PRIOR_TUMOURS)
        is_driver |= found >= max(_LEAST_SHARE * len(own), _LEAST_TUMOURS)
    kept = is_driver.reshape(len(genes), -1).any(axis=1)
    columns = kept.repeat(len(Coding.changes))
    return Drivers(Coding(np.array(genes)[kept].tolist()), shares[:, columns], bases[columns] / _GENOME_BASES)
