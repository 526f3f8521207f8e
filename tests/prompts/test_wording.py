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


@pytest.mark.parametrize("topic", sorted(path.name for path in (FOLDER / "en").iterdir()))
def test_both_languages_have_the_same_keys_and_variables(topic):
    en, ja = (yaml.safe_load((FOLDER / lang / topic).read_bytes()) for lang in prompts.LANGUAGES)
    assert variables(en) == variables(ja)


def test_a_missing_variable_fails():
    with pytest.raises(UndefinedError):
        prompts.Wording("en")("harness.given_up")
