"""What the local models share: a session, a tokenizer, and the test of whether it can read."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

_UNKNOWN = ("[UNK]", "<unk>")
_MOST_UNKNOWN = 0.1


class Runner:
    def __init__(self, folder: Path, model: Path | bytes, max_tokens: int) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_tokens)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            model, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]
        self.outputs = [made.name for made in self._session.get_outputs()]

    def can_read(self, text: str) -> bool:
        """Return whether the model knows the text's script. An English one knows few kanji."""
        letters = re.sub(r"[\W_]+", " ", text)
        pieces = self._tokenizer.tokenize(letters, add_special_tokens=False)
        return sum(piece in _UNKNOWN for piece in pieces) <= _MOST_UNKNOWN * len(pieces)

    def run(self, output: str, *texts: str) -> Any:
        """Run the model on one text or pair, so that no padding or batch affects the result."""
        encoded = self._tokenizer.encode(texts if len(texts) > 1 else texts[0])
        ids = np.array([encoded.ids], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.array([encoded.type_ids], dtype=np.int64),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        return self._session.run([output], {key: feed[key] for key in self._inputs})[0][0]
