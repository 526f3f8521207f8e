"""Chat models inside `with_fallbacks`, `with_retry`, `bind` and `with_config`.

Each model needs a request in its own dialect. So the wrappers are kept, and do their own work,
while each model inside is replaced by what sends it that request.
"""

from collections.abc import Iterator
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableBinding, RunnableWithFallbacks
from langchain_core.runnables.retry import RunnableRetry

from memory_bandit.errors import InputError

AnyRunnable = Runnable[Any, Any]


def models_in(given: object) -> list[BaseChatModel]:
    """The one that is asked first comes first."""
    if isinstance(given, BaseChatModel):
        return [given]
    if isinstance(given, RunnableWithFallbacks) and given.exception_key is None:
        return [model for one in given.runnables for model in models_in(one)]
    if isinstance(given, RunnableBinding | RunnableRetry):
        return models_in(given.bound)
    raise InputError(
        "model is a spec or a chat model, which with_fallbacks, with_retry, bind or with_config "
        f"may wrap. It cannot be a {type(given).__name__}."
    )


def around(given: AnyRunnable, senders: Iterator[AnyRunnable]) -> AnyRunnable:
    """The same wrappers around `senders`, which are in the order of `models_in`."""
    if isinstance(given, RunnableWithFallbacks):
        first, *others = [around(one, senders) for one in given.runnables]
        return given.model_copy(update={"runnable": first, "fallbacks": others})
    if isinstance(given, RunnableRetry):
        return given.model_copy(update={"bound": around(given.bound, senders)})
    if isinstance(given, RunnableBinding):
        return RunnableBinding(
            bound=around(given.bound, senders),
            kwargs=given.kwargs,
            config=given.config,
            config_factories=given.config_factories,
        )
    return next(senders)
