"""Somatic variants, or their spectra alone."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Flags, Floats, Integers, Texts
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.errors import InputError
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.variants.germline import GERMLINE, MOST_SOMATIC, is_germline
from oncorigin.models.explain.carriers import carrier_tables, gene_blocks
from oncorigin.models.explain.columns import Columns
from oncorigin.models.explain.variants import GeneVariants
from oncorigin.models.inference.assay_guess import ASSAYS, GENOME, PANEL, declared_assays, guess_assays, wrong_assays
from oncorigin.models.inference.choice import with_recognised_assays
from oncorigin.models.inference.limits import Limits
from oncorigin.models.modalities.base import DrawRange, Modality, Paper, spread_rates
from oncorigin.models.modalities.overview import Overview, mutation_overview

if TYPE_CHECKING:
    from oncorigin.models.recipes.default import DefaultRecipe
    from oncorigin.models.training.setup import TrainingSetup
    from oncorigin.models.training.splits import Split

_FEWEST_SNVS = 5
_MOST_WITHOUT_CONTEXT = 0.2
_PANEL_BURDEN = 10  # samples that typically have no more SNVs are mostly drawn whole
_GENOME_BURDEN = _AMPLE_SNVS = 1000
_FEWEST_FOR_CONTEXTS = 10


class Mutations(Modality[MutationCohort, Layout]):
    kind = "mutations"
    title = "sparse mutations"
    unit = "SNVs"
    paper = Paper(
        "Danyi et al. (2021)",
        architectures=("early", "baseline", "multi-branch", "consecutive"),
        epochs=50,
        batch_size=32,
        learning_rate=3e-4,
        decay=1.0,
        layers=1,
        units=128,
        l2=1e-2,
        searches_grid=False,
    )
    evaluation_rates = (0.02, 0.05, 0.1, 0.25, 0.7, 1.0)
    sparse_rate = 0.1
    rate_can_be_told = True

    def draw_range(self, cohort: MutationCohort, rows: Integers, noise: float) -> DrawRange:
        typical_size = max(np.median(cohort.sizes[rows]), 1)
        lowest = float(np.clip(8 / typical_size, 0.008, 0.02))  # empty draws teach nothing
        noises = [0.0] * 40 + np.linspace(0, noise, 9)[1:].tolist()
        if typical_size <= _PANEL_BURDEN:
            return DrawRange(spread_rates(0.25, 1.5, 290), noises, 0.25)
        return DrawRange(spread_rates(lowest, 1.2, 8), noises, max(lowest, 0.01))

    def default_setup(
        self, recipe: DefaultRecipe, cohort: MutationCohort, split: Split, seed: int, threads: int | None
    ) -> TrainingSetup:
        from oncorigin.models.recipes.coding import coding_setup
        from oncorigin.models.recipes.coding_blocks import is_targeted
        from oncorigin.models.recipes.mutations import mutation_setup

        return (coding_setup if is_targeted(cohort) else mutation_setup)(recipe, cohort, split, seed, threads)

    def has_data(self, cohort: MutationCohort) -> Flags:
        """On a panel, to find no variant is a result."""
        return (cohort.sizes > 0) | (cohort.indel_counts > 0) | (declared_assays(cohort) == PANEL)

    def typical_rows(
        self, cohort: MutationCohort, rows: Integers, labels: Integers, types: int, threads: int | None
    ) -> Floats:
        """Counts for each 1,000 SNVs."""
        from oncorigin.models.recipes.profiles import capped_sums

        sums, spans = capped_sums(cohort, rows, labels, types, threads), cohort.layout.spans
        counted = spans.get("classes") or spans.get("spectrum") or slice(None)  # as in `Layout.sizes`
        return 1000 * sums / np.maximum(sums[:, counted].sum(axis=1, keepdims=True), 1)

    def frequency_tables(self, cohort: MutationCohort, rows: Integers, tissues: Texts) -> Mapping[str, pa.Table]:
        return carrier_tables(cohort, rows, tissues)

    def gene_variants(self, matched: MutationCohort) -> GeneVariants | None:
        return GeneVariants(matched) if gene_blocks(matched.layout) else None

    def ready_models(self, cohort: MutationCohort, files: Texts) -> tuple[MutationCohort, Texts]:
        """The models for calls are named after the kinds of assay."""
        cohort = with_recognised_assays(cohort, files)
        return cohort, np.array([assay.kind if cohort.layout.genome else "spectrum" for assay in cohort.assays], object)

    def fit_limits(
        self,
        cohort: MutationCohort,
        matched: MutationCohort,
        rows: Integers,
        validated: Integers,
        rate: float,
        typical: Floats,
        threads: int | None,
    ) -> Limits:
        sizes, guessed = cohort.sizes[rows], guess_assays(cohort)[rows]
        enough, declared = 0.1 * max(np.sum(guessed != ""), 1), set(declared_assays(cohort)[rows])
        assays = [name for name in ASSAYS if np.sum(guessed == name) > enough or name in declared]
        if not assays and not cohort.layout.genome and np.median(sizes) >= _GENOME_BURDEN:
            assays = [GENOME]
        fewest = max(int(validated.min()) // 2, _FEWEST_SNVS)
        if matched.layout.block("coding") and (PANEL in assays or np.median(sizes) < _FEWEST_FOR_CONTEXTS):
            fewest = 0  # on a panel, one indel can tell the tissue
        most = int(min(1.5 * rate * np.quantile(sizes, 0.999), MOST_SOMATIC))
        needs_contexts = matched.layout.channels == 96 and not matched.layout.block("classes")
        return Limits(self.unit, fewest, most, assays, _MOST_WITHOUT_CONTEXT if needs_contexts else 1.0)

    def unlike_training(
        self,
        limits: Limits,
        cohort: MutationCohort,
        matched: MutationCohort,
        typical: Floats,
        threads: int | None,
        rows: Integers | None = None,
    ) -> Texts:
        reasons = wrong_assays(cohort, limits.assays)
        reasons[is_germline(cohort.variant_table) & (cohort.sizes <= limits.most)] = GERMLINE  # larger ones are told so
        lacks_contexts = cohort.without_context > limits.without_context * cohort.sizes
        for at in np.flatnonzero(lacks_contexts & (reasons == "")).tolist():
            missing = cohort.without_context[at] / cohort.sizes[at]
            reasons[at] = f"contexts are missing for {missing:.0%} of the SNVs; give --reference"
        return reasons

    def lacking(self, matched: MutationCohort, sample: int) -> list[str]:
        size = matched.sizes[sample]
        wanted = {
            "more variants (a larger assay, deeper sequencing or tumour tissue)": size < _AMPLE_SNVS,
            "contexts (--reference)": matched.layout.channels == 96
            and size >= _FEWEST_FOR_CONTEXTS
            and matched.without_context[sample] > _MOST_WITHOUT_CONTEXT * size,
        }
        return [text for text, lacks in wanted.items() if lacks]

    def counted_for(self, layout: Layout, cohort: MutationCohort, threads: int | None) -> MutationCohort:
        """Calls take the model's bins and genes, whatever those are."""
        ours, theirs = layout.genome, cohort.layout.genome
        if not theirs:
            return cohort.matching(layout, threads)
        if ours and ours.name != theirs.name:
            if "custom" in (ours.name, theirs.name):
                raise InputError(f"the calls are on the build {theirs.name}, and the model on the build {ours.name}")
            raise InputError(
                f"the calls are on {theirs.name}, and the model on {ours.name}; lift them with --chain "
                f"(`oncorigin fetch {theirs.name}-to-{ours.name}` downloads the file)"
            )
        return cohort.recount(layout, threads)

    def columns(self, layout: Layout) -> Columns:
        """A single position that the model has added to the user's genes counts for its gene."""
        shown = layout.without_hotspots()
        place = {name: at for at, name in enumerate(shown.names)} if shown.width < layout.width else {}
        genes = [place[name.rpartition(" ")[0]] for name in layout.names[shown.width :]]
        return Columns.of(shown, homes=[*range(shown.width), *genes], bins_per_chromosome=layout.bins_per_chromosome)

    def overview(self, cohort: MutationCohort) -> Overview:
        return mutation_overview(cohort)

    def describe_input(self, cohort: MutationCohort, sample: int) -> str:
        tally = cohort.tally(sample)
        dropped = ", ".join(f"{reason.replace('_', ' ')} {count:,}" for reason, count in tally["dropped"].items())
        text = (
            f"Records: {tally['records']:,}. Used: {tally['used']:,}, giving {cohort.sizes[sample]:,} SNVs. "
            f"Dropped: {dropped or 'none'}."
        )
        if cohort.layout.channels == 96:
            text += f" SNVs without a context: {tally['snvs_without_context']:,}."
        return text
