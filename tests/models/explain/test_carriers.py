import numpy as np

from oncorigin.engine.features.blocks.coding import Coding
from oncorigin.engine.features.blocks.hotspots import Hotspots
from oncorigin.models.explain.carriers import Carriers, carrier_tables
from tests.support import calls


def test_donors_count_once_and_only_where_their_assay_covers_the_gene():
    cohort = calls(
        "sample chrom pos ref alt protein_change consequence",
        "a1 12 25398284 C T p.G12D Missense_Mutation",
        "a1 12 25380275 T G p.Q61H Missense_Mutation",
        "a2 12 25398284 C T p.G12D Missense_Mutation",
        "b 12 25398283 A G p.G12G Silent",
        "b 2 179400000 C T p.A1T Missense_Mutation",
        "c 12 25398284 C T p.G12D Missense_Mutation",
        "d 17 7577120 C T p.R273H Missense_Mutation",
        "held 12 25398284 C T p.G12D Missense_Mutation",
    ).with_columns(donor=["a", "a", "b", "c", "d", "held"], assay=["IMPACT341"] * 2 + ["exome"] * 4)
    coding, hotspots = Coding(["KRAS", "TTN"]), Hotspots.learn(cohort, np.arange(5), least_donors=2)
    tissues = np.array(["Pancreas", "Pancreas", "Pancreas", "Lung", "Skin"], object)
    carriers = Carriers(carrier_tables(cohort.with_blocks(["classes", coding, hotspots]), np.arange(5), tissues))
    assert carriers.frequencies(coding, "KRAS", "Pancreas") == ((1, 2), (1, 2))
    assert carriers.frequencies(coding, "TTN", "Pancreas") == ((1, 1), (0, 2))
    assert carriers.frequencies(hotspots, "KRAS G12D", "Skin") == ((0, 1), (2, 3))
    assert carriers.frequencies(coding, "TP53", "Skin") is None
    assert Carriers({}).frequencies(coding, "KRAS", "Skin") is None
