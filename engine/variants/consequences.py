"""What a variant does to its gene, in a dozen classes that every annotator's words map to."""

import re
from functools import lru_cache

# The words of MAFs, the Sequence Ontology (VEP, SnpEff), ANNOVAR and COSMIC, from the mildest class to the worst.
# A cohort stores a class by its place here, so a new one may only be added at the end.
_WORDS = {
    "unknown": "",
    "non_coding": """IGR Intron RNA lincRNA intergenic intergenic_variant intergenic_region intron_variant intronic
        intragenic_variant ncRNA_exonic ncRNA_intronic ncRNA_splicing non_coding_transcript_variant exon_variant
        non_coding_transcript_exon_variant mature_miRNA_variant regulatory_region_variant TF_binding_site_variant""",
    "flank": "5'Flank 3'Flank upstream_gene_variant downstream_gene_variant upstream downstream promoter",
    "utr": """5'UTR 3'UTR UTR5 UTR3 5_prime_UTR_variant 3_prime_UTR_variant De_novo_Start_InFrame
        De_novo_Start_OutOfFrame 5_prime_UTR_premature_start_codon_gain_variant""",
    "silent": "Silent synonymous synonymous_variant synonymous_SNV stop_retained_variant start_retained_variant",
    "splice_region": """Splice_Region splice_region_variant splice_donor_region_variant splice_donor_5th_base_variant
        splice_polypyrimidine_tract_variant""",
    "missense": "Missense_Mutation missense missense_variant nonsynonymous nonsynonymous_SNV",
    "in_frame": """In_Frame_Del In_Frame_Ins in_frame inframe_deletion inframe_insertion protein_altering_variant
        conservative_inframe_deletion conservative_inframe_insertion disruptive_inframe_deletion
        disruptive_inframe_insertion nonframeshift_deletion nonframeshift_insertion nonframeshift_substitution""",
    "start_or_stop_lost": """Translation_Start_Site Nonstop_Mutation Start_Codon_SNP Start_Codon_Del Start_Codon_Ins
        Stop_Codon_Del Stop_Codon_Ins start_lost stop_lost initiator_codon_variant startloss stoploss""",
    "splice_site": "Splice_Site splicing splice_acceptor_variant splice_donor_variant",
    "nonsense": "Nonsense_Mutation nonsense stop_gained stopgain",
    "frameshift": """Frame_Shift_Del Frame_Shift_Ins frameshift frameshift_variant frameshift_deletion
        frameshift_insertion frameshift_substitution""",
}
CONSEQUENCES = tuple(_WORDS)
SILENT = CONSEQUENCES.index("silent")
TRUNCATING = tuple(map(CONSEQUENCES.index, ("splice_site", "nonsense", "frameshift")))
TERMS = {word.lower(): code for code, words in enumerate(_WORDS.values()) for word in words.split()}


@lru_cache(maxsize=1024)
def consequence_code(text: str) -> int:
    """The place in `CONSEQUENCES` of the worst effect that a cell lists; 0 if it names none that is known.

    >>> CONSEQUENCES[consequence_code("splice_region_variant&stop_gained")]
    'nonsense'
    """
    terms = ("_".join(term.split()) for term in re.split(r"[,;:&|+/]", text.lower()))
    return max(TERMS.get(term, 0) for term in terms)
