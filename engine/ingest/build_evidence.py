"""Settling which genome build a file's calls are on."""

import numpy as np

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES, CUSTOM, FOREIGN, Genome
from oncorigin.engine.genome.chain import Chain
from oncorigin.engine.genome.reference import Reference
from oncorigin.engine.variants.readers.source import Source


def _evidence(source: Source) -> set[str]:
    """The builds that a file names, and those that its contig lengths show.

    Lengths outweigh a foreign name, which may be only part of a path. Y does not count: T2T-CHM13 once had GRCh38's.
    """
    shown = {
        code: next((name for name, build in BUILDS.items() if build.lengths[code] == length), FOREIGN)
        for code, length in source.lengths.items()
    }
    but_y = [name for code, name in shown.items() if CHROMOSOMES[code] != "Y"]
    if 2 * but_y.count(FOREIGN) < len(but_y):  # mostly ours; one odd length is a slip, or a patched chromosome
        return (source.builds | set(but_y)) & BUILDS.keys()
    return source.builds | set(shown.values())


def build_of(source: Source, option: Genome | None, reference: Reference | None, chain: Chain | None) -> Genome | None:
    """The build of a file's calls; None if nothing says."""
    if reference and reference.genome.name == CUSTOM and not chain:
        for code in source.lengths.keys() & reference.lengths.keys():
            if source.lengths[code] != reference.lengths[code]:
                raise InputError(
                    f"{source.name}: its header gives chromosome {CHROMOSOMES[code]} {source.lengths[code]:,} bases "
                    f"(as in {' or '.join(sorted(_evidence(source)))}), and {reference.name} has "
                    f"{reference.lengths[code]:,}"
                )
        return reference.genome
    evidence = _evidence(source)
    if foreign := evidence - BUILDS.keys():
        if chain and chain.source.name == CUSTOM and source.lengths and _has_lengths(chain.source, source.lengths):
            return chain.source
        name = " or ".join(sorted(foreign - {FOREIGN})) or FOREIGN
        raise InputError(
            f"{source.name}: is on {name}, not GRCh37 or GRCh38, whatever --build says; "
            "give that genome with --reference"
        )
    if len(evidence) != 1:
        settled = option or (reference.genome if reference and not chain else None)
        if evidence and not settled:
            raise InputError(
                f"{source.name}: contradicts itself on the build ({' and '.join(sorted(evidence))}); "
                "give --build GRCh37 or --build GRCh38"
            )
        return settled
    (name,) = evidence
    if option and option.name != name and not (chain and chain.source.name == name):
        raise InputError(
            f"{source.name}: its header or columns say {name}, but --build says {option.name}; "
            "drop --build, or lift the calls with --chain"
        )
    return BUILDS[name]


def _has_lengths(genome: Genome, lengths: dict[int, int]) -> bool:
    return genome.agrees_with({code: length for code, length in lengths.items() if genome.lengths[code]})


def check_positions(source: Source, genome: Genome, furthest: np.ndarray) -> None:
    """`furthest` has, for each chromosome, the highest position << 32 | its line."""
    positions = furthest >> 32
    if not (beyond := positions > genome.lengths).any():
        return
    code = int(beyond.argmax())
    likely = [name for name, build in BUILDS.items() if (positions <= build.lengths).all()]
    advice = f"the calls are likely on {' or '.join(likely)}" if likely else "no built-in build is that long"
    where = "the reference" if genome.name == CUSTOM else genome.name
    raise InputError(
        f"{source.name}, {source.unit} {furthest[code] & 0xFFFFFFFF}: position {positions[code]:,} is past the end of "
        f"chromosome {CHROMOSOMES[code]}, which has {genome.lengths[code]:,} bases in {where}; {advice}"
    )


def target_build(builds: dict[Genome, Source], reference: Reference | None, chain: Chain | None) -> Genome:
    """The cohort's build, given one source on each build of the calls."""
    target = chain.target if chain else next(iter(builds))
    for genome, source in builds.items():
        if genome != target and not (chain and genome == chain.source):
            other = (
                f"{chain.name} lifts from {chain.source.name}"
                if chain
                else f"{builds[target].name} is on {target.name}"
            )
            raise InputError(
                f"{source.name}: is on {genome.name}, and {other}; give the chain file between the two builds with "
                "--chain (`oncorigin fetch` downloads one)"
            )
    if reference and reference.genome != target and list(builds) != [reference.genome]:
        genome, source = next(pair for pair in builds.items() if pair[0] != reference.genome)
        raise InputError(f"{source.name}: is on {genome.name}, and {reference.name} is {reference.genome.name}")
    return target
