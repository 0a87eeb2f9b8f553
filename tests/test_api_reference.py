import inspect

import oncorigin
from scripts.build_api_reference import PAGE, reference


def test_the_page_is_what_the_docstrings_say():
    assert PAGE.read_text("utf-8") == reference(), "run `python -m scripts.build_api_reference`"


def test_every_public_name_is_documented():
    for module in (oncorigin, oncorigin.blocks, oncorigin.plots):
        for name in module.__all__:
            assert inspect.getdoc(getattr(module, name)), name
            assert f"{name}\n" in reference()
