"""Rebuild the ready models, and every figure of their cards: `python -m scripts.build_ready_models DATA [MODEL...]`.

DATA is a folder with the public `cohorts/`, `outside/` and `reference/`.
"""

import argparse
from importlib import import_module
from pathlib import Path

from oncorigin.models.inference.ready import READY_FOLDER
from oncorigin.models.model import Model
from scripts.ready import unknown_tissues
from scripts.ready.cards import Card, write_sections
from scripts.ready.data import Data
from scripts.ready.example import write_example

CARDS = Path(__file__).resolve().parents[1] / "docs" / "models.md"
MODELS = ("panel", "exome", "spectrum", "genome", "methylation")  # each has a module in `scripts/ready/`
UNKNOWN_TISSUES = "unknown-tissues"  # a table of the cards that is of no one model


def _stored(name: str, folder: Path) -> dict[str, Model]:
    return {own.name: Model.load(own) for own in sorted(folder.glob(f"{name}*"))}


def build(name: str, data: Data, folder: Path, *, retrain: bool) -> Card:
    """The card is measured on the models as they are stored, and its track record is then stored with them."""
    module = import_module(f"scripts.ready.{name}")
    for own, model in module.train(data).items() if retrain else ():
        model.save(folder / own, force=True)
    models = _stored(name, folder)
    card: Card = module.card(data, models)
    for own, model in models.items():
        Model({**model.details, "track_record": card.track_record}, model.tables).save(folder / own, force=True)
    return card


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="*", choices=[*MODELS, UNKNOWN_TISSUES], help="by default, all")
    parser.add_argument("--cards-only", action="store_true", help="measure the stored models, and train none")
    parser.add_argument(
        "--draft", type=Path, metavar="FOLDER", help="train briefly into FOLDER, and print figures on validation donors"
    )
    options = parser.parse_args()
    data = Data(options.data, draft=options.draft is not None)
    for name in options.models or [*MODELS, UNKNOWN_TISSUES]:
        if name == UNKNOWN_TISSUES:
            sections = unknown_tissues.measure(data)
        else:
            sections = build(name, data, options.draft or READY_FOLDER, retrain=not options.cards_only).sections
        if data.draft:
            print(*sections.values(), sep="\n\n", flush=True)
        else:
            write_sections(CARDS, sections)
    if not data.draft and not options.models:
        write_example(data)


if __name__ == "__main__":
    main()
