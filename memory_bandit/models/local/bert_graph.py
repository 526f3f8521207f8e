"""Turns the weights of a BERT cross-encoder into an ONNX graph, so that no PyTorch is needed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_RUNTIME = "com.microsoft"
# Seven bits, since some CPUs overflow when they multiply eight by eight.
_LARGEST_WEIGHT = 63


def cross_encoder(weights: Mapping[str, NDArray[Any]], config: Mapping[str, Any]) -> bytes:
    """Build an ONNX graph that scores one pair of texts at a time, with no padding."""
    graph = _Graph(weights, config)
    places = {"word": "input_ids", "position": "position_ids", "token_type": "token_type_ids"}
    embedded = [
        graph.node("Gather", graph.weight(f"bert.embeddings.{kind}_embeddings.weight"), ids)
        for kind, ids in places.items()
    ]
    states = graph.normed(graph.node("Add", *embedded[:2]), embedded[2], "bert.embeddings")
    for layer in range(config["num_hidden_layers"]):
        states = graph.layer(states, f"bert.encoder.layer.{layer}")
    first = graph.node("Gather", states, graph.constant(np.array(0)), axis=1)
    score = graph.dense(graph.node("Tanh", graph.dense(first, "bert.pooler.dense")), "classifier")

    inputs = [
        helper.make_tensor_value_info(n, TensorProto.INT64, [1, "n"]) for n in places.values()
    ]
    output = helper.make_tensor_value_info(score, TensorProto.FLOAT, None)
    whole = helper.make_graph(graph.nodes, "cross-encoder", inputs, [output], graph.constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
    return bytes(helper.make_model(whole, opset_imports=versions, ir_version=9).SerializeToString())


class _Graph:
    def __init__(self, weights: Mapping[str, NDArray[Any]], config: Mapping[str, Any]) -> None:
        self._weights, self._config = weights, config
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def weight(self, name: str) -> str:
        return self.constant(self._weights[name].astype(np.float32))

    def dense(self, states: str, name: str) -> str:
        matrix = self._weights[f"{name}.weight"].astype(np.float32).T
        scales = np.maximum(np.abs(matrix).max(axis=0) / _LARGEST_WEIGHT, np.float32(1e-12))
        small = np.rint(matrix / scales).astype(np.int8)
        parts = self.constant(small), self.constant(scales), "", self.weight(f"{name}.bias")
        return self.node("DynamicQuantizeMatMul", states, *parts, domain=_RUNTIME)

    def normed(self, states: str, skipped: str, name: str) -> str:
        parts = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        options = {"domain": _RUNTIME, "epsilon": self._config["layer_norm_eps"]}
        return self.node("SkipLayerNormalization", states, skipped, *parts, **options)

    def layer(self, states: str, name: str) -> str:
        parts = [
            self.dense(states, f"{name}.attention.self.{p}") for p in ("query", "key", "value")
        ]
        heads = self._config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)
        output = f"{name}.attention.output"
        states = self.normed(self.dense(attended, f"{output}.dense"), states, output)
        wide = self.node("Gelu", self.dense(states, f"{name}.intermediate.dense"), domain=_RUNTIME)
        return self.normed(self.dense(wide, f"{name}.output.dense"), states, f"{name}.output")
