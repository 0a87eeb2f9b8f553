"""Write docs/api.md from the docstrings of the public names: `python -m scripts.build_api_reference`."""

import inspect
import re
from annotationlib import Format
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import oncorigin
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.sampling.stream import Draws, Stream
from oncorigin.models.evaluation.embeddings import Embeddings
from oncorigin.models.evaluation.results import Evaluation
from oncorigin.models.explain.importance import Explanation
from oncorigin.models.inference.prediction import Predictions
from oncorigin.workflows.cross_validate import CrossValidation

PAGE = Path(__file__).resolve().parents[1] / "docs" / "api.md"
_RESULTS = (Draws, Stream, Predictions, Evaluation, CrossValidation, Explanation, Embeddings)
# These two classes have members that only oncorigin itself uses.
_MEMBERS = {
    "Cohort": "load save samples sheet labels donors sizes column feature_names assays known features covariates "
    "variants augment stream subset union with_columns with_blocks with_variants with_assays with_copy_number cut_to "
    "to_polars to_anndata info",
    "Model": "load save tissues history network has_seen track_record info",
}
_INTRODUCTION = """# API reference

Made from the docstrings by `python -m scripts.build_api_reference`. [Python](python.md) is the guide. Cohorts and
models can be given as objects or as paths, and bad input raises `InputError`. In the examples, `cohort` is the demo's
simulated cohort and `model` is trained on it.
"""


def _call(name: str, function: Callable[..., object]) -> str:
    """With defaults and without annotations, which name types that users never meet."""
    parameters = inspect.signature(function, annotation_format=Format.STRING).parameters.values()
    plain = [one.replace(annotation=one.empty) for one in parameters if one.name not in ("self", "cls")]
    return f"{name}{inspect.Signature(plain)}"


def _markdown(docstring: str) -> str:
    paragraphs = []
    for paragraph in docstring.split("\n\n"):
        if paragraph.startswith(">>>"):
            paragraph = f"```pycon\n{paragraph}\n```"
        elif paragraph.startswith("Parameters\n---"):
            items = re.findall(r"(?m)^(\S.*)\n((?:    .*\n?)+)", paragraph)
            paragraph = "\n".join(f"- `{names}`: {' '.join(text.split())}" for names, text in items)
        paragraphs.append(paragraph)
    return "\n\n".join(paragraphs)


def _function(name: str, function: Callable[..., object]) -> Iterator[str]:
    yield f"### {name}"
    yield f"`{_call(name, function)}`"
    yield _markdown(inspect.getdoc(function) or "")


def _class(name: str, kind: type, with_members: bool = True) -> Iterator[str]:
    yield f"### {name}"
    if not with_members and not inspect.isabstract(kind):
        yield f"`{_call(name, kind)}`"
    yield _markdown(inspect.cleandoc((oncorigin.Cohort if kind is MutationCohort else kind).__doc__ or ""))
    if with_members and (fields := list(getattr(kind, "_fields", None) or getattr(kind, "__dataclass_fields__", ()))):
        yield "Fields: " + ", ".join(f"`{field}`" for field in fields) + "."
    own = [member for member in vars(kind) if member[0] != "_" and member != "of"] * with_members
    for member in _MEMBERS[name].split() if name in _MEMBERS else own:
        found = inspect.getattr_static(kind, member)
        is_attribute = isinstance(found, property | cached_property)
        if is_attribute or (inspect.isroutine(found) and callable(getattr(kind, member))):
            title = member if is_attribute else _call(member, getattr(kind, member))
            yield f"**`{name}.{title}`**"
            yield _markdown(inspect.getdoc(getattr(kind, member)) or "")


def _sections() -> Iterator[str]:
    public = {name: getattr(oncorigin, name) for name in sorted(oncorigin.__all__)}
    yield "## Functions"
    for name, function in public.items():
        yield from _function(name, function) if inspect.isfunction(function) else ()
    yield "## Classes"
    for name, kind in public.items():
        if inspect.isclass(kind):
            yield from _class(name, MutationCohort if name == "Cohort" else kind)
    yield "## Results"
    for kind in _RESULTS:
        yield from _class(kind.__name__, kind)
    yield "## oncorigin.blocks"
    for name in oncorigin.blocks.__all__:
        yield from _class(name, getattr(oncorigin.blocks, name), with_members=name in ("Block", "Hits", "VariantTable"))
    yield "## oncorigin.plots"
    for name in oncorigin.plots.__all__:
        yield from _function(f"plots.{name}", getattr(oncorigin.plots, name))


def reference() -> str:
    return _INTRODUCTION + "\n" + "\n\n".join(filter(None, _sections())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
