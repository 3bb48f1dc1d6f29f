"""Quantized files in both styles, and weights of few bits."""

import numpy as np
import pytest
from nnapi_command import noise
from onnx_builder import build, check, floats, integers, ints, onnx, save

U8, I8 = np.uint8, np.int8
STEPS = {"xs": np.float32(0.02), "xz": U8(120), "os": np.float32(0.11), "oz": U8(131)}
FILTER = {"w": integers(I8, 4, 3, 3, 3) // 2, "ws": floats(1, 2, 3, 4) / 300, "wz": np.zeros(4, I8)}
FILTER["b"] = integers(np.int16, 4).astype(np.int32) // 8
MATRIX = {"m": integers(I8, 8, 6) // 2, "ms": (1 + abs(noise(6))) / 200, "mz": np.zeros(6, I8)}

AROUND_FLOATS = """real = DequantizeLinear(x, xs, xz)
    filter = DequantizeLinear<axis=0>(w, ws, wz)
    bs = Mul(ws, xs)
    bias = DequantizeLinear<axis=0>(b, bs)
    sums = Conv<pads=[1, 1, 1, 1]>(real, filter, bias)
    y = QuantizeLinear(sums, os, oz)"""
AS_OPERATOR = "y = QLinearConv<pads=[1, 1, 1, 1]>(x, xs, xz, w, ws, wz, os, oz, b)"


@pytest.mark.parametrize("text", [AROUND_FLOATS, AS_OPERATOR], ids=["qdq", "qlinear"])
def test_a_convolution_runs_on_the_8_bit_kernels(nnapi, text):
    inputs = {"x": integers(U8, 1, 3, 6, 6)}
    check(nnapi, text, inputs, STEPS | FILTER, steps=1)
    assert "q8_" in nnapi.text("inspect", save(nnapi, build(text, inputs, STEPS | FILTER)))


def test_operators_on_quantized_tensors(nnapi):
    text = """y0 = com.microsoft.QLinearAdd(x, xs, xz, x, os, oz, os, oz)
        y1 = com.microsoft.QLinearMul(x, xs, xz, x, xs, xz, os, oz)
        y2 = com.microsoft.QLinearSigmoid(x, xs, xz, xs, oz)
        y3 = com.microsoft.QLinearLeakyRelu<alpha=0.3>(x, xs, xz, xs, oz)
        y4 = com.microsoft.QLinearAveragePool<kernel_shape=[2, 2]>(x, xs, xz, xs, oz)
        y5 = com.microsoft.QLinearGlobalAveragePool<channels_last=1>(x, xs, xz, xs, oz)
        y6 = com.microsoft.QLinearConcat<axis=1>(os, oz, x, xs, xz, x, os, oz)
        y7 = com.microsoft.QLinearSoftmax<opset=13>(x, os, xz, share, none)
        y8 = QLinearMatMul(x, xs, xz, m, ms, mz, os, oz)
        y9 = com.microsoft.QGemm(a, xs, xz, m, ms, mz, c, os, oz)"""
    constants = STEPS | MATRIX | {"share": np.float32(1 / 256), "none": U8(0)}
    constants["c"] = integers(np.int16, 6).astype(np.int32)
    check(nnapi, text, {"x": integers(U8, 2, 3, 4, 8), "a": integers(U8, 3, 8)}, constants, steps=1)


def test_dynamic_quantization(nnapi):
    text = """q, scale, zero = DynamicQuantizeLinear(x)
        y0 = MatMulInteger(q, m, zero, mz)
        y1 = com.microsoft.MatMulIntegerToFloat(q, m, scale, ms, zero, mz, ms)
        y2 = com.microsoft.DynamicQuantizeMatMul(x, m, ms, mz)
        y3 = ConvInteger(q, w, zero, middle)"""
    constants = MATRIX | {"w": integers(U8, 4, 3, 3, 3), "middle": U8(128)}
    check(nnapi, text, {"x": noise(2, 3, 4, 8)}, constants)


@pytest.mark.parametrize("each_gate", [False, True])
def test_quantized_lstm(nnapi, each_gate):
    text = """y0, y1, y2 = com.microsoft.DynamicQuantizeLSTM
        <hidden_size=4, direction="bidirectional">(x, w, r, b, , , , , scale, zero, scale, zero)"""
    shape = (2, 16) if each_gate else (2,)
    constants = {
        "w": integers(I8, 2, 3, 16) // 2,
        "r": integers(I8, 2, 4, 16) // 2,
        "b": noise(2, 32),
    }
    constants |= {"scale": (1 + abs(noise(*shape))) / 200, "zero": np.zeros(shape, I8)}
    # ONNX Runtime also rounds the activations to 8 bits.
    check(nnapi, text, {"x": noise(5, 2, 3)}, constants, tolerance=0.02)


def narrow(name, kind, *shape):
    data = integers(U8, (int(np.prod(shape)) + 1) // 2).tobytes()
    return onnx.helper.make_tensor(name, kind, shape, data, raw=True)


@pytest.mark.parametrize("kind", [onnx.TensorProto.INT4, onnx.TensorProto.UINT4])
def test_integers_of_4_bits(nnapi, kind):
    text = """weights = DequantizeLinear<axis=0, block_size=16>(w, scales, zeros)
        y0 = MatMul(x, weights)
        small = QuantizeLinear(x, step, zero)
        turned = Transpose(small)
        y1 = DequantizeLinear(turned, step, zero)
        y2 = com.microsoft.GatherBlockQuantized<block_size=16>(table, rows, steps)"""
    constants = {"w": narrow("w", kind, 32, 5), "zeros": narrow("zeros", kind, 2, 5)}
    constants |= {"scales": noise(2, 5), "step": np.float32(0.13), "zero": narrow("zero", kind)}
    constants |= {"table": narrow("table", kind, 7, 32), "steps": noise(7, 2)}
    check(nnapi, text, {"x": noise(3, 32), "rows": ints(6, 0, -2)}, constants)


@pytest.mark.parametrize(("bits", "zeros"), [(4, ""), (4, ", zeros"), (8, ", zeros"), (2, "")])
def test_weights_in_blocks(nnapi, bits, zeros):
    text = f"""y0 = com.microsoft.MatMulNBits<K=48, N=5, bits={bits}, block_size=16>
            (x, w, scales{zeros})
        y1 = com.microsoft.GatherBlockQuantized<bits={bits}, block_size=16>
            (table, rows, scales{zeros})"""
    w = integers(U8, 5, 3, 2 * bits)
    constants = {"w": w, "table": w.reshape(5, -1), "scales": noise(5, 3) / 2**bits}
    constants["zeros"] = integers(U8, 5, (3 * bits + 7) // 8)
    check(nnapi, text, {"x": noise(2, 3, 48), "rows": ints(4, 1)}, constants)


def test_zeros_get_a_dynamic_scale_of_1(nnapi):
    check(nnapi, "y0, y1, y2 = DynamicQuantizeLinear(x)", {"x": np.zeros((2, 3), np.float32)})


def test_parts_with_other_scales_are_joined_even_if_constant(nnapi):
    text = "y = com.microsoft.QLinearConcat<axis=1>(os, oz, x, xs, xz, c, xs, oz)"
    check(nnapi, text, {"x": integers(U8, 2, 5)}, STEPS | {"c": integers(U8, 2, 3)}, steps=1)


def test_quantized_layers_with_channels_last(nnapi):
    text = """a = com.microsoft.QLinearConv<channels_last=1>(x, xs, xz, w, ws, wz, os, oz, b)
        y = com.microsoft.NhwcMaxPool<kernel_shape=[2, 2]>(a)"""
    check(nnapi, text, {"x": integers(U8, 2, 6, 7, 3)}, STEPS | FILTER, steps=1)


def test_quantized_embeddings(nnapi):
    text = """y0, y1 = com.microsoft.QEmbedLayerNormalization
        (ids, ids, words, places, words, g, g, mask, xs, os, os, xs, os, xz, oz, oz, xz, oz)"""
    constants = {"words": integers(U8, 9, 8), "places": integers(U8, 5, 8), "g": integers(U8, 8)}
    inputs = {"ids": integers(np.int32, 2, 4, below=9), "mask": np.ones((2, 4), np.int32)}
    check(nnapi, text, inputs, STEPS | constants)


@pytest.mark.parametrize("kind", [0, 1], ids=["fp4", "nf4"])
def test_weights_of_uneven_levels(nnapi, kind):
    text = f"y = com.microsoft.MatMulBnb4<K=21, N=5, block_size=16, quant_type={kind}>(x, w, s)"
    check(nnapi, text, {"x": noise(2, 3, 21)}, {"w": integers(U8, 53), "s": noise(7)})
