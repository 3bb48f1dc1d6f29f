"""Large quantized weights are multiplied and looked up as they are stored."""

import numpy as np
import onnx
import pytest
from nnapi_command import noise
from onnx_builder import check, ints


def integers(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


TABLE = onnx.helper.make_tensor(
    "table", onnx.TensorProto.INT4, (128, 256), integers(128, 128).tobytes(), raw=True
)


@pytest.mark.parametrize(
    ("bits", "text"),
    [
        (4, "y0 = com.microsoft.MatMulNBits<K=256, N=128, block_size=64>(x, blocks, scales)"),
        (
            4,
            """y0 = com.microsoft.MatMulNBits<K=256, N=128, block_size=64, accuracy_level=4>
            (x, blocks, scales)""",
        ),
        (4, "y0 = com.microsoft.GatherBlockQuantized<block_size=64>(table, rows, scales)"),
        (4, "w = DequantizeLinear<block_size=64>(table, scales)\ny0 = Gemm<transB=1>(x, w)"),
        (4, "w = DequantizeLinear<axis=0>(table, ms)\ny0 = Gemm<transB=1>(x, w)"),
        (8, "w = DequantizeLinear(m, ms, mz)\ny0 = MatMul(x, w)"),
        (8, "y0 = com.microsoft.DynamicQuantizeMatMul(x, m, ms, mz)"),
    ],
)
def test_large_weights_stay_as_they_are_stored(nnapi, bits, text):
    constants = {"blocks": integers(128, 4, 32), "scales": noise(128, 4) / 128}
    constants |= {"m": integers(256, 128), "ms": noise(128) / 2048, "mz": integers(128)}
    constants |= {"table": TABLE}
    inputs = {"rows": ints(127, 0)} if "rows" in text else {"x": noise(3, 256)}
    check(nnapi, text, inputs, constants)
    report = nnapi.json("bench", "model.onnx", "--input=input_0.npy", "--runs=1", "--profile")
    assert sum(step["weight_bytes"] for step in report["steps"]) <= 128 * 256 * (bits + 1) / 8


def test_a_large_pointwise_filter_stays_as_it_is_stored(nnapi):
    constants = {"stored": integers(512, 512, 1, 1), "scales": abs(noise(512)) / 4096}
    text = "w = DequantizeLinear<axis=0>(stored, scales)\ny0 = Conv(x, w)"
    check(nnapi, text, {"x": noise(1, 512, 2, 3)}, constants)
    report = nnapi.json("bench", "model.onnx", "--input=input_0.npy", "--runs=1", "--profile")
    assert sum(step["weight_bytes"] for step in report["steps"]) <= 512 * 512 * 1.1
