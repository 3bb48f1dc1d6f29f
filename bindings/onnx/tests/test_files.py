"""How files store their weights and ports, and what becomes of those that are wrong."""

import numpy as np
import pytest
from nnapi_command import counting, noise
from onnx_builder import build, check, compare, floats, ints, onnx, refusal, save

X, W = noise(2, 40), noise(40, 30)


def product():
    return build("y = MatMul(x, w)", {"x": X}, {"w": W})


def assert_multiplies(nnapi, path):
    compare(nnapi.run(path, [X]), [X @ W])


@pytest.mark.parametrize("shift", range(4))
def test_weights_may_lie_at_any_offset(nnapi, shift):
    model = product()
    model.producer_name = "p" * (1 + shift)
    assert_multiplies(nnapi, nnapi.write("no extension é", model.SerializeToString()))


def test_through_the_daemon(nnapi, daemon):
    nnapi.address = daemon
    assert_multiplies(nnapi, save(nnapi, product()))


def test_tensors_as_lists_of_numbers(nnapi):
    types = [
        "float16",
        "float32",
        "float64",
        "int8",
        "uint8",
        "int16",
        "uint16",
        "int32",
        "uint32",
        "int64",
        "uint64",
        "bool",
    ]
    arrays = [(counting(2, 3) - 2 * (name[0] != "u")).astype(name) for name in types]
    constants = {
        f"c{i}": onnx.helper.make_tensor(
            f"c{i}", onnx.helper.np_dtype_to_tensor_dtype(a.dtype), a.shape, a
        )
        for i, a in enumerate(arrays)
    }
    text = "\n".join(f"y{i} = Identity(c{i})" for i in range(len(types)))
    check(nnapi, text, {}, constants, expected=arrays)


@pytest.mark.parametrize("indices", [ints(1, 5), ints(0, 1, 1, 2).reshape(2, 2)])
def test_sparse_initializers(nnapi, indices):
    model = build("y = Add(x, w)", {"x": floats(1)})
    parts = onnx.numpy_helper.from_array(floats(7, 8), "w"), onnx.numpy_helper.from_array(indices)
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(*parts, [2, 3]))
    compare(nnapi.run(save(nnapi, model), [floats(1)]), [floats(1, 8, 1, 1, 1, 9).reshape(2, 3)])


def test_an_initializer_that_is_also_listed_as_an_input_needs_no_value(nnapi):
    assert_multiplies(nnapi, save(nnapi, build("y = MatMul(x, w)", {"w": W, "x": X}, {"w": W})))


def test_nodes_may_come_in_any_order(nnapi):
    text = "\n".join(f"t{i + 1} = Neg(t{i})" for i in reversed(range(301)))
    text = f"""y = If(c) <then_branch = a () => (p) {{ p = Identity(t301) }},
        else_branch = b () => (p) {{ p = Identity(t0) }}> {text}"""
    check(nnapi, text, {"c": np.bool_(True), "t0": floats(3)}, expected=[floats(-3)])


@pytest.mark.parametrize("spelling", [{"dim_value": -1}, {"dim_param": "?"}, {}])
def test_open_sizes_in_each_spelling(nnapi, spelling):
    model = product()
    size = model.graph.input[0].type.tensor_type.shape.dim[0]
    size.CopyFrom(type(size)(**spelling))
    compare(nnapi.run(save(nnapi, model), [noise(5, 40)]), [noise(5, 40) @ W])


def with_external_data(location, **entries):
    model = product()
    tensor = model.graph.initializer[0]
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in ({"location": location} | entries).items():
        tensor.external_data.add(key=key, value=str(value))
    return model.SerializeToString()


@pytest.fixture
def folders(nnapi):
    """The model's folder, and weights both beneath and outside it."""
    for name in ("model/data", "blobs"):
        (nnapi.folder / name).mkdir(parents=True)
    for name in ("model/data/w..bin", "blobs/w"):
        nnapi.write(name, b"odd" + W.tobytes())
    return nnapi.folder


def test_external_data(nnapi, folders):
    (folders / "model/link").symlink_to("data/w..bin")
    for location in ("data/w..bin", "link"):
        assert_multiplies(
            nnapi, nnapi.write("model/m.onnx", with_external_data(location, offset=3))
        )


def test_external_data_in_a_cache_of_links(nnapi, folders):
    nnapi.write("blobs/m", with_external_data("w", offset=3, length=W.nbytes))
    (folders / "model/m.onnx").symlink_to("../blobs/m")
    (folders / "model/w").symlink_to("../blobs/w")
    assert_multiplies(nnapi, "model/m.onnx")


@pytest.mark.parametrize("location", ["../blobs/w", "{}/blobs/w", "file", "folder/w"])
def test_external_data_stays_beneath_the_models_folder(nnapi, folders, location):
    (folders / "model/file").symlink_to("../blobs/w")
    (folders / "model/folder").symlink_to("../blobs")
    path = nnapi.write("model/m.onnx", with_external_data(location.format(folders), offset=3))
    assert "is not beneath the model's folder" in nnapi.failure("inspect", path)


@pytest.mark.parametrize(
    ("location", "entries", "words"),
    [
        ("gone", {}, '"gone", which cannot be read: No such file'),
        ("data", {}, "not a regular file"),
        ("data/w..bin", {"offset": 4}, "has 4803 bytes, too few"),
        ("data/w..bin", {"offset": 2**64 - 1}, "too few"),
        ("data/w..bin", {"offset": -1}, 'offset of external data is "-1"'),
        ("data/w..bin", {"length": 8}, "has 8 bytes, not 4800"),
    ],
)
@pytest.mark.usefixtures("folders")
def test_wrong_external_data(nnapi, location, entries, words):
    path = nnapi.write("model/m.onnx", with_external_data(location, **entries))
    assert words in nnapi.failure("inspect", path)


def test_a_refusal_lists_everything_that_is_lacking(nnapi):
    text = """a = local.Mystery(x)
        b = Cast<to=17>(x)
        d = Relu<gain=2.0>(x)
        e = Neg(x, x)
        y = If(a) <then_branch = p () => (r) { r = StringSplit(b) },
            else_branch = q () => (r) { r = Abs(d) }>"""
    model = build(text, {"x": floats(1)})
    model.graph.input.append(
        onnx.helper.make_tensor_value_info("words", onnx.TensorProto.STRING, [1])
    )
    assert refusal(nnapi, model).endswith(
        'cannot run: input "words" (STRING tensors are not supported), local.Mystery, '
        "Cast (FLOAT8E4M3FN tensors are not supported), "
        "Relu (the attribute gain is not supported), "
        "Neg (input 1 is not supported), StringSplit\n"
    )


@pytest.mark.parametrize("version", [6, 30])
def test_other_operator_sets_are_refused(nnapi, version):
    model = build("y = Relu(x)", {"x": X}, version=version)
    assert f"operator set {version}, and nnapid reads those from 7 to 29" in refusal(nnapi, model)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("y = Relu(nothing)", 'nothing gives the tensor "nothing"'),
        ("a = Relu(y)\n y = Relu(a)", "depends on itself"),
        ("y = Relu(x)\n y = Neg(x)", 'two tensors are named "y"'),
    ],
)
def test_a_graph_that_contradicts_itself(nnapi, text, words):
    assert words in refusal(nnapi, build(text, {"x": X}))


def test_a_truncated_file_gets_a_sentence(nnapi):
    whole = product().SerializeToString()
    for size in (9, 60, len(whole) // 2, len(whole) - 1):
        assert "truncated or damaged" in nnapi.failure(
            "inspect", nnapi.write("m.onnx", whole[:size])
        )


def test_functions_that_multiply_run_out(nnapi):
    header = '<domain: "local", opset_import: ["": 21, "local": 1]>'
    functions = f"{header} f0 (a) => (b) {{ b = Identity(a) }}" + "".join(
        f"{header} f{i + 1} (a) => (c) {{ b = local.f{i}(a)  c = local.f{i}(b) }}"
        for i in range(29)
    )
    model = build("y = local.f29(x)", {"x": X}, functions=functions)
    assert "expands to more than a file of its size may" in refusal(nnapi, model)
