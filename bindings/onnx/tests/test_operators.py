"""The standard's operators, by family. Each model has several, to keep the runs few."""

import numpy as np
import pytest
from nnapi_command import counting, noise
from onnx_builder import build, check, floats, integers, ints, refusal, save

X = noise(2, 3, 4, 5)
SMALLEST, LARGEST = np.iinfo(np.int64).min, np.iinfo(np.int64).max


def each(names, operands):
    return "\n".join(f"y{index} = {name} ({operands})" for index, name in enumerate(names))


def test_functions_of_one_number(nnapi):
    names = [
        "Abs",
        "Acos",
        "Asin",
        "Asinh",
        "Atan",
        "Atanh",
        "Ceil",
        "Cos",
        "Cosh",
        "Erf",
        "Exp",
        "Floor",
        "Log",
        "Neg",
        "Reciprocal",
        "Round",
        "Sign",
        "Sin",
        "Sinh",
        "Sqrt",
        "Tan",
        "Tanh",
        "Sigmoid",
        "IsNaN",
        "IsInf",
        "IsInf<detect_negative=0>",
    ]
    check(nnapi, each(names, "x"), {"x": floats(0.1, 0.5, 0.93, -0.3, -0.5).reshape(1, 5)})


def test_activations(nnapi):
    names = """Relu Elu<alpha=0.7> Selu Celu<alpha=2.0> LeakyRelu HardSigmoid<alpha=0.3> HardSwish
        Softplus Softsign Mish ThresholdedRelu Shrink<bias=0.2> Gelu Gelu<approximate="tanh">
        Softmax<axis=1> LogSoftmax Hardmax<axis=2> com.microsoft.QuickGelu com.microsoft.Gelu"""
    check(nnapi, each(names.split(), "x"), {"x": 3 * X})


def test_small_results_keep_their_digits(nnapi):
    x = floats(1e-9, -1e-6, 0.3, 0.7, 20)
    model = build("y0 = Expm1(x)\n y1 = Log1p(x)", {"x": x}, version=29)
    outputs = nnapi.run(save(nnapi, model), [x])
    np.testing.assert_allclose(outputs, [np.expm1(x), np.log1p(x)], rtol=2e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
def test_arithmetic_broadcasts(nnapi, dtype):
    names = [
        "Add",
        "Sub",
        "Mul",
        "Div",
        "Max",
        "Min",
        "Mod<fmod=1>",
        "Less",
        "GreaterOrEqual",
        "Equal",
    ]
    a, b = (counting(2, 3, 4) - 11).astype(dtype), np.array([[3], [-2], [7]], dtype)
    check(nnapi, each(names, "a, b"), {"a": a, "b": b})


def test_int64_is_exact(nnapi):
    a, b = ints(100000, 2**53 + 1, -7), ints(100000, 2, 2)
    check(nnapi, "y0 = Mul(a, b)\n y1 = Div(a, b)\n y2 = Mod(a, b)", {"a": a, "b": b})


def test_power_of_mixed_types(nnapi):
    inputs = {"a": floats(-2, 1.5, 3), "b": ints(3, 2, 4), "c": floats(0.5, 2, 1.5)}
    check(nnapi, "y0 = Pow(a, b)\n y1 = Pow(b, c)", inputs)


def test_older_operator_sets_keep_their_meaning(nnapi):
    text = """y0 = Softmax(x)
        y1 = Clip<min=-0.5>(x)
        y2 = Pad<pads=[0, 0, 1, 2, 0, 1, 0, 1], value=1.5>(x)
        y3 = Slice<starts=[1], ends=[-1], axes=[3]>(x)
        y4, y5 = TopK<k=2, axis=1>(x)
        y6, y7 = Split<split=[1, 3], axis=2>(x)
        y8 = Upsample<scales=[1.0, 1.0, 2.0, 3.0]>(x)
        y9 = Upsample<scales=[1.0, 1.0, 2.0, 2.0], mode="linear">(x)
        wide = Unsqueeze<axes=[0, 3]>(x)
        ya = Squeeze<axes=[3]>(wide)
        yb = ReduceSum<axes=[1, 2], keepdims=0>(x)"""
    check(nnapi, text, {"x": X}, version=7)


@pytest.mark.parametrize("keeps", [0, 1])
@pytest.mark.parametrize("axes", ["", ", constant", ", given"])
def test_reductions(nnapi, axes, keeps):
    kinds = ["Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "LogSum", "LogSumExp", "SumSquare"]
    text = each([f"Reduce{kind}<keepdims={keeps}>" for kind in kinds], f"x{axes}")
    check(nnapi, text, {"x": 1 + X / 5, "given": ints(-1, 1)}, {"constant": ints(0, 2)})


def test_searches_and_running_sums(nnapi):
    text = """y0 = ArgMax<axis=1, select_last_index=1>(x)
        y1 = ArgMin<axis=-1, keepdims=0>(x)
        y2, y3 = TopK<largest=0, axis=2>(x, k)
        y4 = CumSum<exclusive=1, reverse=1>(x, axis)
        y5 = ArgMax<keepdims=0>(list)
        y6, y7, y8, y9 = Unique(list)"""
    inputs = {"x": X.round(), "k": ints(3), "axis": np.int64(1), "list": floats(3, 1, 3, 7, 1, 3)}
    check(nnapi, text, inputs)


@pytest.mark.parametrize("are_constant", [False, True])
def test_shapes_and_slices(nnapi, are_constant):
    text = """y0 = Reshape(x, shape)
        y1 = Slice(x, starts, ends, axes, steps)
        y2 = Unsqueeze(x, axes)
        y3 = Squeeze(y2, axes)
        y4 = Expand(x, wide)
        y5 = Tile(x, repeats)
        y6 = Pad(x, pads, , axes)
        y7 = Pad<mode="reflect">(x, mirror, , axes)
        y8 = Pad<mode="wrap">(x, mirror, , axes)
        y9, ya = Split<axis=-1>(x, parts)
        yb, yc = Split<axis=-1, num_outputs=2>(x)
        yd = Flatten<axis=-1>(x)
        ye = ConstantOfShape<value=int32[1] {7}>(repeats)
        yf = CenterCropPad<axes=[2, 3]>(x, parts)
        yg = Shape<start=1, end=-1>(x)
        yh = Size(x)
        yi = Transpose(x)"""
    lists = {
        "shape": ints(0, -1, 2), "starts": ints(-99, 1), "ends": ints(SMALLEST, LARGEST),
        "axes": ints(-1, 1), "steps": ints(-2, 1), "wide": ints(2, 1, 1, 4, 1),
        "repeats": ints(1, 2, 1, 3), "pads": ints(-1, 2, 3, -1), "mirror": ints(2, 1, 0, 2),
        "parts": ints(2, 3),
    }  # fmt: skip
    check(nnapi, text, {"x": X} | ({} if are_constant else lists), lists if are_constant else {})


def test_squeezing_every_axis_leaves_a_scalar(nnapi):
    check(nnapi, "y0 = Squeeze(a)\n y1 = Squeeze(b)", {"a": noise(1, 1), "b": noise(1, 3, 1)})


def test_empty_tensors(nnapi):
    text = """y0 = Concat<axis=1>(none, x)
        y1 = ReduceSum(none, one)
        y2 = Reshape<allowzero=1>(none, shape)
        y3 = NonZero(zeros)"""
    inputs = {"none": noise(2, 0), "x": noise(2, 3), "zeros": np.zeros((2, 2), np.float32)}
    check(nnapi, text, inputs, {"one": ints(1), "shape": ints(0, 7)})


def test_blocks_of_pixels(nnapi):
    names = ["SpaceToDepth<blocksize=2>", "DepthToSpace<blocksize=2>"]
    check(
        nnapi,
        each([*names, 'DepthToSpace<blocksize=2, mode="CRD">'], "x"),
        {"x": noise(2, 8, 4, 6)},
    )


def test_indexing(nnapi):
    text = """y0 = Gather<axis=1>(x, places)
        y1 = GatherElements<axis=1>(x, places)
        y2 = GatherND(x, places)
        y3 = ScatterElements<axis=1, reduction="add">(x, places, y1)
        y4 = ScatterND<reduction="max">(x, places, pair)
        y5 = OneHot<axis=1>(places, depth, pair)
        y6 = Trilu<upper=0>(x, depth)
        y7 = EyeLike<k=1, dtype=7>(x)
        y8 = ReverseSequence<time_axis=1, batch_axis=0>(x, lengths)
        y9 = ReverseSequence(x, heights)
        ya = Compress<axis=1>(x, wanted)
        yb = Where(wanted, x, y6)
        yc = NonZero(y7)"""
    inputs = {"x": noise(3, 4), "places": ints(1, -1, 0, 2).reshape(2, 2), "pair": floats(0.5, 9)}
    inputs |= {"lengths": ints(4, 1, 3), "heights": ints(3, 1, 2, 3)}
    check(nnapi, text, inputs | {"wanted": ints(1, 0, 0, 1) > 0}, {"depth": np.int64(3)})


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_convolutions_and_pools(nnapi, axes):
    ones, twos, threes = ([n] * axes for n in (1, 2, 3))
    text = f"""y0 = Conv<group=2, strides={twos}, pads={ones + twos}>(x, w, b)
        y1 = Conv<group=2, auto_pad="SAME_LOWER", strides={twos}>(x, w)
        y2 = ConvTranspose<strides={twos}, output_padding={ones}, pads={ones * 2}>(x, w)
        y3, y4 = MaxPool<kernel_shape={threes}, strides={twos}, ceil_mode=1>(x)
        y5 = AveragePool<kernel_shape={threes}, pads={ones * 2}, count_include_pad=1>(x)
        y6 = LpPool<kernel_shape={twos}, p=3>(x)
        y7 = GlobalAveragePool(x)
        y8 = GlobalMaxPool(x)
        best, places = MaxPool<kernel_shape={twos}, strides={twos}>(x)
        y9 = MaxUnpool<kernel_shape={twos}, strides={twos}>(best, places)
        ya = com.microsoft.FusedConv<group=2, activation="Clip", activation_params=[0.0, 0.5]>
            (x, w)"""
    check(nnapi, text, {"x": noise(2, 4, *[6] * axes)}, {"w": noise(4, 2, *threes), "b": noise(4)})


def test_columns_become_an_image(nnapi):
    text = "y = Col2Im<strides=[2, 1], pads=[1, 0, 1, 0]>(x, image, block)"
    check(nnapi, text, {"x": noise(2, 12, 9)}, {"image": ints(5, 5), "block": ints(2, 3)})


def test_sampling(nnapi):
    text = """y0 = Resize<mode="linear">(x, , scales)
        y1 = Resize<coordinate_transformation_mode="asymmetric", nearest_mode="floor">(x, , , sizes)
        y2 = Resize<mode="cubic", coordinate_transformation_mode="align_corners">(x, , , sizes)
        grid = AffineGrid(theta, sizes)
        y3 = GridSample(x, grid)
        y4 = GridSample<mode="nearest", padding_mode="reflection">(x, grid)
        y5 = RoiAlign<output_height=2, output_width=3, spatial_scale=0.5>(x, regions, images)"""
    inputs = {
        "x": X,
        "theta": noise(2, 2, 3),
        "regions": floats(-3, 1, 7, 6, 2, 2, 14, 9).reshape(2, 4),
    }
    constants = {"scales": floats(1, 1, 2, 1.4), "sizes": ints(2, 3, 7, 3), "images": ints(1, 0)}
    check(nnapi, text, inputs, constants, tolerance=1e-4)


def test_deformed_convolution(nnapi):
    text = "y = DeformConv<group=2, offset_group=2, pads=[1, 0, 1, 0]>(x, w, offsets, b, mask)"
    inputs = {"x": noise(2, 4, 4, 5), "offsets": noise(2, 24, 4, 4), "mask": noise(2, 12, 4, 4)}
    check(nnapi, text, inputs, {"w": noise(6, 2, 3, 2), "b": noise(6)})


def test_suppression(nnapi):
    text = """y0 = NonMaxSuppression(boxes, scores, most, overlap, least)
        y1 = NonMaxSuppression<center_point_box=1>(boxes, scores, most, overlap)"""
    constants = {"most": ints(LARGEST), "overlap": floats(0.1), "least": floats(0)}
    check(nnapi, text, {"boxes": abs(noise(2, 20, 4)), "scores": noise(2, 3, 20)}, constants)


def test_normalizations(nnapi):
    text = """y0 = BatchNormalization(x, scale, bias, bias, scale)
        y1 = InstanceNormalization<epsilon=0.01>(x, scale, bias)
        y2, y3, y4 = LayerNormalization<axis=2>(x, plane, plane)
        y5 = RMSNormalization<axis=-2>(x, plane)
        y6 = GroupNormalization<num_groups=2>(x, scale, bias)
        y7 = LRN<size=3, alpha=0.5>(x)
        y8 = LpNormalization<axis=1, p=1>(x)
        y9 = MeanVarianceNormalization(x)"""
    constants = {"scale": 1 + abs(noise(4)), "bias": noise(4), "plane": noise(3, 5)}
    check(nnapi, text, {"x": noise(2, 4, 3, 5)}, constants, version=23)


def test_matrix_products(nnapi):
    text = """y0 = MatMul(x, w)
        y1 = MatMul(x, list)
        y2 = Gemm<transA=1, transB=1, alpha=0.5, beta=2.0>(w, a, one)
        y3 = Gemm(a, w)
        y4 = com.microsoft.FusedMatMul<transB=1, alpha=0.25>(x, x)
        y5 = com.microsoft.FusedGemm<activation="LeakyRelu", activation_alpha=0.2>(a, w, one)"""
    check(
        nnapi,
        text,
        {"x": X, "a": noise(3, 5)},
        {"w": noise(5, 6), "list": noise(5), "one": noise(1)},
    )


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bmchw,bnmc->bmhwn", [(2, 3, 4, 2, 2), (2, 5, 3, 4)]),
        ("...ij, ...jk", [(2, 1, 3, 4), (1, 5, 4, 2)]),
        ("ab,bC,Cd->da", [(2, 3), (3, 4), (4, 5)]),
        ("iji,k->kj", [(3, 2, 3), (4,)]),
        ("ij,ij->", [(2, 3), (2, 3)]),
        ("ba", [(2, 3)]),
    ],
)
def test_einsum(nnapi, equation, shapes):
    inputs = {f"x{index}": noise(*shape) for index, shape in enumerate(shapes)}
    text = f'y = Einsum<equation="{equation}">({", ".join(inputs)})'
    check(nnapi, text, inputs, expected=[np.asarray(np.einsum(equation, *inputs.values()))])


@pytest.mark.parametrize(
    ("name", "gates", "outputs", "attributes"),
    [
        ("RNN", 1, "y0, y1", 'activations=["Relu", "LeakyRelu"], activation_alpha=[0.3]'),
        ("GRU", 3, "y0, y1", "linear_before_reset=1"),
        ("GRU", 3, "unused, y1", "clip=0.8"),
        ("LSTM", 4, "y0, y1, y2", "clip=5.0"),
    ],
)
def test_recurrent_layers(nnapi, name, gates, outputs, attributes):
    text = f"""{outputs} =
        {name}<hidden_size=4, direction="bidirectional", {attributes}>(x, w, r, b, lengths, h)"""
    inputs = {"x": noise(5, 2, 3), "lengths": np.array([5, 3], np.int32), "h": noise(2, 2, 4)}
    constants = {"w": noise(2, 4 * gates, 3), "r": noise(2, 4 * gates, 4), "b": noise(2, 8 * gates)}
    check(nnapi, text, inputs, constants, tolerance=1e-4)


def test_fourier_transforms(nnapi):
    text = """window = HannWindow(length)
        y0 = STFT(real, step, window)
        y1 = DFT<onesided=1>(real)
        y2 = DFT<inverse=1>(complex, length)
        y3 = DFT<inverse=1, onesided=1>(y1)
        y4 = BlackmanWindow<periodic=0>(length)"""
    real, pairs = noise(2, 22, 1), noise(2, 6, 2)

    def parts(z):
        return np.stack([z.real, z.imag], -1).astype(np.float32)

    frames = np.lib.stride_tricks.sliding_window_view(real[..., 0], 9, axis=1)[:, ::4]
    expected = [
        parts(np.fft.rfft(frames * np.hanning(10)[:9])),
        parts(np.fft.rfft(real[..., 0])),
        parts(np.fft.ifft(pairs[..., 0] + 1j * pairs[..., 1], 9)),
        real,
        np.blackman(9).astype(np.float32),
    ]
    constants = {"length": np.int64(9), "step": np.int64(4)}
    check(nnapi, text, {"real": real, "complex": pairs}, constants, expected=expected)


def test_sequences_of_known_length(nnapi):
    text = """rows = SplitToSequence<axis=1>(x, parts)
        last = SequenceAt(rows, end)
        more = SequenceInsert(rows, last, start)
        fewer = SequenceErase(more)
        y0 = ConcatFromSequence<axis=1>(fewer)
        y1 = SequenceLength(more)
        twice = SequenceConstruct(x, x)
        y2 = ConcatFromSequence<axis=-1, new_axis=1>(twice)"""
    check(nnapi, text, {"x": X}, {"parts": ints(1, 2), "end": np.int64(-1), "start": np.int64(0)})


def test_random_numbers(nnapi):
    text = """y0 = RandomNormalLike<mean=5.0, scale=2.0>(x)
        y1 = RandomUniform<shape=[4000], low=-3.0, high=-1.0, seed=0.0>()"""
    x = integers(np.int8, 4000).astype(np.float32)
    model = save(nnapi, build(text, {"x": x}))
    (normal, uniform), (other, same) = nnapi.run(model, [x]), nnapi.run(model, [x])
    np.testing.assert_allclose([normal.mean(), normal.std(), uniform.mean()], [5, 2, -2], atol=0.25)
    assert -3 <= uniform.min() < uniform.max() <= -1
    assert (uniform == same).all()
    assert (normal != other).any()


def test_a_negative_pad_may_pass_the_other_end(nnapi):
    text = "y0 = Pad(x, left, seven)  y1 = Pad(x, right, seven)"
    constants = {"left": ints(-4, 3), "right": ints(2, -4), "seven": np.float32(7)}
    check(nnapi, text, {"x": floats(1, 2, 3)}, constants, expected=[floats(7, 7), floats(7)])


def test_a_pool_on_which_runtimes_disagree_is_refused(nnapi):
    text = """y = AveragePool<kernel_shape=[2, 2], strides=[2, 2], dilations=[1, 2], ceil_mode=1,
        count_include_pad=1>(x)"""
    assert "runtimes disagree" in refusal(nnapi, build(text, {"x": X}))
