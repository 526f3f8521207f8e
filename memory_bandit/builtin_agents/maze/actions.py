"""Understands an action as a model may write it, in English or Japanese."""

import re
import unicodedata

from memory_bandit.builtin_agents.maze.world import Action

_LONGEST = 80
_GO = "(?:(?:go|move|walk|step|head) )?(?:one (?:step|tile) )?(?:to )?(?:the )?"
_GO_JA = "(?:[にへ]?(?:行く|いく|進む|すすむ|動く|移動(?:する)?)|[にへ])?"
_WITH_SWORD = "(?: with (?:the |my |a )?sword)?"

_SPELLINGS: dict[Action, str] = {
    "up": f"{_GO}(?:up|upwards?|north)|[上北↑]{_GO_JA}",
    "down": f"{_GO}(?:down|downwards?|south)|[下南↓]{_GO_JA}",
    "left": f"{_GO}(?:left|west)|[左西←]{_GO_JA}",
    "right": f"{_GO}(?:right|east)|[右東→]{_GO_JA}",
    "fight": f"(?:fight|kill|attack|slay|defeat)(?: (?:the |a )?bear)?{_WITH_SWORD}"
    "|(?:剣で)?(?:(?:熊|クマ|くま)[をと])?(?:殺す|倒す|戦う|攻撃(?:する)?)",
    "take": "(?:take|get|grab|pick up|pickup)(?: (?:the |an? )?(?:sword|item|object|thing|it))?"
    "|(?:(?:物|もの|剣|アイテム)を)?(?:取る|とる|拾う)",
    "wait": "wait|stay|pass|(?:do )?nothing|(?:何|なに)もしない|待つ|待機(?:する)?",
}


def parse_action(text: str) -> Action | None:
    """The one action that the whole text names. A diagonal or a sequence is never guessed at."""
    if len(text) > _LONGEST:
        return None
    plain = unicodedata.normalize("NFKC", text).lower().replace("_", " ").replace("-", " ")
    words = " ".join(plain.split()).strip(" .!。\"'`「」")
    return next((name for name, spelt in _SPELLINGS.items() if re.fullmatch(spelt, words)), None)
