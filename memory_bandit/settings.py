"""What can be chosen for a run. This is also the form that Studio shows."""

from pydantic import BaseModel, ConfigDict, Field

from memory_bandit.state import Language, ModelProtocol

_KEPT = " Left empty, the thread keeps its own."


class Settings(BaseModel):
    """These are saved in checkpoints, so keys come from the environment instead."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str | None = Field(
        default=None,
        max_length=300,
        description="An init_chat_model spec, or `baseline`, the maze's rule-based player." + _KEPT,
    )
    embeddings: str | None = Field(
        default=None,
        max_length=300,
        description="An init_embeddings spec, `local` or `none`." + _KEPT,
    )
    protocol: ModelProtocol | None = Field(
        default=None,
        description="How tools are called: `native` function calling, ReAct `text`, or "
        "schema-constrained `json`." + _KEPT,
    )
    lang: Language | None = Field(default=None, description="The language of the prompts." + _KEPT)
    seed: int | None = Field(
        default=None, ge=0, lt=2**53, description="The source of all randomness." + _KEPT
    )
    bank: str | None = Field(
        default=None,
        max_length=200,
        description="A memory that threads share. It is fixed when a thread starts.",
    )
    summary_threshold: int | None = Field(
        default=None,
        ge=200,
        le=10_000_000,
        description="Tokens of history past which its older part is summarized." + _KEPT,
    )
    learn: bool | None = Field(
        default=None,
        description="True: every optional entry that is not frozen learns. False: none does."
        + _KEPT,
    )
    call_price: float | None = Field(
        default=None,
        ge=0,
        le=1e9,
        description="The reward that a model call costs, for learning." + _KEPT,
    )
    max_turns: int = Field(default=200, ge=1, le=10**9, description="Turns for this invocation.")
    max_calls: int = Field(
        default=2000, ge=1, le=10**9, description="Model calls for this invocation."
    )
    max_tokens: int = Field(
        default=10_000_000,
        ge=1,
        le=10**15,
        description="Input and output tokens for this invocation.",
    )
