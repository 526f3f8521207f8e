"""What a reply cost, in US dollars: by the user's prices, or by those of `genai-prices`."""

from contextlib import suppress

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import UsageMetadata

from memory_bandit.settings import Prices

_MILLION = 1_000_000
_CACHE_WRITES = ("cache_creation", "ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")


def cached_tokens(spent: UsageMetadata) -> int:
    return spent.get("input_token_details", {}).get("cache_read") or 0


def at_given_prices(prices: Prices, spent: UsageMetadata) -> float:
    cached = cached_tokens(spent)
    read = (spent["input_tokens"] - cached) * prices["input"]
    read += cached * prices.get("cached", prices["input"])
    return (read + spent["output_tokens"] * prices["output"]) / _MILLION


def at_list_prices(model: BaseChatModel, name: str, spent: UsageMetadata) -> float | None:
    """Give None for a model that the library lacks. Its list is read from disk, never fetched."""
    if not (provider := _provider_of(model)):
        return None
    from genai_prices import Usage, calc_price

    details = dict(spent.get("input_token_details", {}))
    usage = Usage(
        input_tokens=spent["input_tokens"],
        output_tokens=spent["output_tokens"],
        cache_read_tokens=cached_tokens(spent),
        cache_write_tokens=sum(
            n for key in _CACHE_WRITES if isinstance(n := details.get(key), int)
        ),
    )
    with suppress(LookupError, ValueError):  # the latter for counts that do not add up
        price = calc_price(usage, name.removeprefix("models/"), provider_id=provider)
        return float(price.total_price)
    return None


def _provider_of(model: BaseChatModel) -> str | None:
    """A client's package is named for its provider, as in `langchain_openai`."""
    packages = (base.__module__.partition(".")[0] for base in type(model).__mro__)
    clients = (one for one in packages if one.startswith("langchain_") and one != "langchain_core")
    return next((client.removeprefix("langchain_") for client in clients), None)
