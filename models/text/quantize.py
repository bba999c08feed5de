"""Int8 matrix products with one activation scale per token.

ONNX Runtime's own dynamic quantisation shares a scale across the batch, so a text's vector
would depend on the texts beside it, and a verdict on the order in which posts arrived.
"""

from collections.abc import Iterator

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.helper import make_node

# Seven bits: AVX2 adds pairs of 8-bit products in 16 bits, which full-range weights overflow.
WEIGHT_RANGE = 63
CONSTANTS: dict[str, np.ndarray] = {
    "int8/last_axis": np.array([-1]),
    "int8/step": np.array(1 / 127, np.float32),
    "int8/tiny": np.array(1e-12, np.float32),
    "int8/one": np.array(1, np.float32),
    "int8/zero": np.array(128, np.uint8),
}


def quantize_per_token(graph: onnx.GraphProto) -> None:
    """Replace, in place, every product with a constant matrix by its int8 form."""
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    added = dict(CONSTANTS)
    nodes: list[onnx.NodeProto] = []
    quantized_inputs: set[str] = set()
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in tensors:
            nodes.append(node)
            continue
        tokens, name = node.input
        if tokens not in quantized_inputs:
            quantized_inputs.add(tokens)
            nodes.extend(_quantize_tokens(tokens))
        weight = numpy_helper.to_array(tensors[name])
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / WEIGHT_RANGE
        added[f"{name}/int8"] = np.round(weight / scale).astype(np.int8)
        added[f"{name}/scale"] = scale.astype(np.float32)
        nodes.extend(_multiply(tokens, name, node.output[0]))

    used = {name for node in nodes for name in node.input}
    tensors |= {name: numpy_helper.from_array(value, name) for name, value in added.items()}
    del graph.node[:], graph.initializer[:], graph.value_info[:]
    graph.node.extend(nodes)
    graph.initializer.extend(tensor for name, tensor in tensors.items() if name in used)


def _quantize_tokens(x: str) -> Iterator[onnx.NodeProto]:
    yield make_node("Abs", [x], [f"{x}/abs"])
    yield make_node("ReduceMax", [f"{x}/abs", "int8/last_axis"], [f"{x}/peak"])
    yield make_node("Mul", [f"{x}/peak", "int8/step"], [f"{x}/step"])
    yield make_node("Max", [f"{x}/step", "int8/tiny"], [f"{x}/scale"])
    yield make_node("Div", [x, f"{x}/scale"], [f"{x}/scaled"])
    yield make_node("QuantizeLinear", [f"{x}/scaled", "int8/one", "int8/zero"], [f"{x}/int8"])


def _multiply(x: str, weight: str, out: str) -> Iterator[onnx.NodeProto]:
    yield make_node(
        "MatMulIntegerToFloat",
        [f"{x}/int8", f"{weight}/int8", "int8/one", f"{weight}/scale", "int8/zero"],
        [f"{out}/scaled"],
        domain="com.microsoft",
    )
    yield make_node("Mul", [f"{out}/scaled", f"{x}/scale"], [out])
