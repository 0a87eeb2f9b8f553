"""Names and numbers as a reader who has never seen a TCGA code would write them."""

import re
from collections.abc import Mapping

from oncorigin.models.model import Model

_FULL_NAMES = {
    "ACC": "Adrenocortical carcinoma",
    "BLCA": "Urothelial carcinoma of the bladder",
    "BRCA": "Invasive breast carcinoma",
    "CESC": "Carcinoma of the cervix",
    "CHOL": "Cholangiocarcinoma",
    "COADREAD": "Colorectal adenocarcinoma",
    "DLBC": "Diffuse large B-cell lymphoma",
    "ESCA": "Carcinoma of the esophagus",
    "GBM": "Glioblastoma",
    "HNSC": "Squamous cell carcinoma of the head and neck",
    "KICH": "Chromophobe renal cell carcinoma",
    "KIRC": "Clear cell renal cell carcinoma",
    "KIRP": "Papillary renal cell carcinoma",
    "LAML": "Acute myeloid leukaemia",
    "LGG": "Lower-grade glioma",
    "LIHC": "Hepatocellular carcinoma",
    "LUAD": "Lung adenocarcinoma",
    "LUSC": "Squamous cell carcinoma of the lung",
    "MESO": "Mesothelioma",
    "OV": "Serous ovarian carcinoma",
    "PAAD": "Pancreatic adenocarcinoma",
    "PCPG": "Phaeochromocytoma or paraganglioma",
    "PRAD": "Prostate adenocarcinoma",
    "SARC": "Soft tissue sarcoma",
    "SKCM": "Melanoma of the skin",
    "STAD": "Stomach adenocarcinoma",
    "TGCT": "Testicular germ cell tumour",
    "THCA": "Papillary thyroid carcinoma",
    "THYM": "Thymoma",
    "UCEC": "Endometrial carcinoma",
    "UCS": "Uterine carcinosarcoma",
    "UVM": "Uveal melanoma",
    "Biliary-AdenoCA": "Adenocarcinoma of the biliary tract",
    "Bone-Osteosarc": "Osteosarcoma",
    "Breast-AdenoCA": "Breast adenocarcinoma",
    "CNS-GBM": "Glioblastoma",
    "CNS-Medullo": "Medulloblastoma",
    "CNS-PiloAstro": "Pilocytic astrocytoma",
    "ColoRect-AdenoCA": "Colorectal adenocarcinoma",
    "Eso-AdenoCA": "Adenocarcinoma of the esophagus",
    "Head-SCC": "Squamous cell carcinoma of the head and neck",
    "Kidney-ChRCC": "Chromophobe renal cell carcinoma",
    "Kidney-RCC": "Renal cell carcinoma",
    "Liver-HCC": "Hepatocellular carcinoma",
    "Lung-AdenoCA": "Lung adenocarcinoma",
    "Lung-SCC": "Squamous cell carcinoma of the lung",
    "Lymph-BNHL": "B-cell non-Hodgkin lymphoma",
    "Lymph-CLL": "Chronic lymphocytic leukaemia",
    "Myeloid-MPN": "Myeloproliferative neoplasm",
    "Ovary-AdenoCA": "Ovarian adenocarcinoma",
    "Panc-AdenoCA": "Pancreatic adenocarcinoma",
    "Panc-Endocrine": "Pancreatic neuroendocrine tumour",
    "Prost-AdenoCA": "Prostate adenocarcinoma",
    "Skin-Melanoma": "Melanoma of the skin",
    "Stomach-AdenoCA": "Stomach adenocarcinoma",
    "Thy-AdenoCA": "Thyroid adenocarcinoma",
    "Uterus-AdenoCA": "Endometrial adenocarcinoma",
    "CNS Cancer": "Cancer of the central nervous system",
    "CNS/Brain": "Brain/Central nervous system",
}
_ALWAYS = ("-", " ", "/")  # a code with one of these in it can mean only one thing


class Names:
    """A model's types and tissues in full words.

    A user's `ACC` could be an adenoid cystic carcinoma, so short codes are spelled out only if most types are TCGA's.
    """

    def __init__(self, model: Model) -> None:
        is_tcga = 2 * sum(name in _FULL_NAMES for name in model.types) > len(model.types)
        self._full: Mapping[str, str] = {
            code: _FULL_NAMES[code]
            for code in (*model.types, *model.answer_tissues)
            if code in _FULL_NAMES and (is_tcga or any(mark in code for mark in _ALWAYS))
        }
        codes = "|".join(map(re.escape, sorted(self._full, key=len, reverse=True)))
        self._codes = re.compile(rf"(?<![\w-])({codes})(?![\w-])")

    def __call__(self, name: str) -> str:
        return self._full.get(name, name)

    def within(self, text: str) -> str:
        return self._codes.sub(lambda code: self(code[0]), text)


def percent(share: float) -> str:
    """A share of things that were counted.

    >>> [percent(share) for share in (0, 0.0004, 0.034, 0.5, 0.998, 1)]
    ['0%', '<0.1%', '3.4%', '50%', '>99%', '100%']
    """
    if share in (0, 1):
        return f"{share:.0%}"
    if share < 0.0995:
        return "<0.1%" if share < 0.001 else f"{share:.1%}"
    return ">99%" if share >= 0.995 else f"{share:.0%}"


def chance(probability: float) -> str:
    """A model's probability, which is never quite 0 or 1. Rounding up could make a near miss look like a call.

    >>> [chance(probability) for probability in (0.004, 0.799, 0.8, 1)]
    ['<1%', '79%', '80%', '>99%']
    """
    return "<1%" if probability < 0.01 else ">99%" if probability >= 0.995 else f"{int(100 * probability)}%"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def sentence(text: str) -> str:
    """From a part of a reason, in which backticks mark the names of commands."""
    return f"{text[:1].upper()}{text[1:]}.".replace("`", '"') if text else ""
