from pathlib import Path

import pytest
import yaml
from jinja2 import Environment, UndefinedError, meta

from memory_bandit import prompts

FOLDER = Path(prompts.__file__).parent


def variables(value, key=""):
    if isinstance(value, dict):
        return {k: v for name in value for k, v in variables(value[name], f"{key}.{name}").items()}
    return {key: meta.find_undeclared_variables(Environment().parse(str(value)))}


@pytest.mark.parametrize(
    "file", sorted(FOLDER.parent.glob("**/en/*.yaml")), ids=lambda file: file.name
)
def test_both_languages_have_the_same_keys_and_variables(file):
    en, ja = (
        yaml.safe_load(one.read_bytes()) for one in (file, file.parent.parent / "ja" / file.name)
    )
    assert variables(en) == variables(ja)


def test_a_missing_variable_fails():
    with pytest.raises(UndefinedError):
        prompts.Wording("en")("harness.given_up")
