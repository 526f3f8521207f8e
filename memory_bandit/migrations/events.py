"""Makes the best record that it can of events from before state format 4.

Those hold only the model's own arguments and the text that it was shown. So the sentences of those
releases, in both languages, are what tells a timeout from a failure.
"""

import re
from collections.abc import Callable
from typing import Any

from memory_bandit.events import Outcome

Json = dict[str, Any]

_UNKNOWN = re.compile(
    r"No answer within|This call was interrupted|This tool returned a LangGraph Command"
    r"|The call to the server |\S+ 秒以内に応答がありません|この呼び出しは途中で中断"
    r"|このツールは、メッセージ以外も|サーバー \S+ の呼び出しに失敗"
)
_NOT_STARTED = re.compile(
    r"Not run: |Th(?:e|is) call was not run|The user refused this call|An earlier call of this tool"
    r"|There is no tool |\S+ (?:can be used o|is not on offer|writes, and this step)"
    r"|実行しませんでした。|呼び出しは実行されません|先に新しいメッセージが|ユーザーが拒否したため"
    r"|このツールの前の呼び出し|\S+ は(?:1ターンに1回だけ|義務になっている間)|いまは読み取り専用"
    r"|.+ の値はユーザーの発言にも結果にもない"
)
_EDIT_NOTICE = re.compile(r"\A(?:\(The user changed the arguments to |（ユーザーが引数を ).*\n")
_OUR_WORDS = re.compile(
    r"\A(?:The tool failed: |ツールの実行に失敗しました: )"
    r"|\A(?:Done, with nothing to show\.|完了しました。表示する内容はありません。)\Z"
    r"|\A(?:The result is attached\.|結果は添付のとおりです。)\Z"
    r"|\n\[(?:Cut: only the first|省略: 全) .*\]\Z"
)


def migrated_event(event: Json, previous: Json, validate: Callable[[str, Any], Any]) -> Json:
    """Add the keys that an older event lacks. `validate` returns a call's `Arguments`."""
    if event["type"] == "approval" and "reason" not in event:
        added: Json = {"reason": ""}
    elif event["type"] == "tool" and "outcome" not in event:
        text = _EDIT_NOTICE.sub("", event["result"])
        added = {"outcome": _outcome(event, text, previous), "returned": _OUR_WORDS.sub("", text)}
    else:
        return event
    added |= validate(event["name"], event["args"]).for_event(event["args"])
    return event | added


def _outcome(event: Json, text: str, previous: Json) -> Outcome:
    if event["ok"]:
        return "ok"
    if _UNKNOWN.match(text):
        return "unknown"
    broke_a_rule = previous.get("type") == "rule" and previous["name"] == event["name"]
    return "stopped" if broke_a_rule or _NOT_STARTED.match(text) else "failed"
