"""A model's own labels, normalization and descriptions."""

import zipfile

import numpy as np
import onnx
import pytest
from nnapi_command import SHARED
from PIL import Image
from tflite_builder import Tensor, given, model_table, one_operator, with_metadata

AXIS_LABELS, VALUE_LABELS = 2, 3
COLOUR = (255, 102, 0)
NORMALIZED = {
    0: "image",
    1: "One pixel.",
    3: {0: 2, 1: {0: 1}},
    4: [{0: 3, 1: {0: 0.5}}, {0: 1, 1: {0: np.float32([5, 2, 0.485]), 1: np.float32([50])}}],
    5: {0: np.float32([5]), 1: np.float32([-0.1])},
}


def labelled(kind=AXIS_LABELS):
    return {
        6: [{0: "readme.txt", 2: 1}, {0: "étiquettes.txt", 2: kind}, {0: "absent.txt", 2: kind}]
    }


def copying(x):
    return one_operator("RESHAPE", [given(x), [1, -1]], x.like(x.value.reshape(1, -1)))


PIXEL = Tensor(np.zeros((1, 1, 1, 3)))


def described(inputs, outputs, labels=b"red\ngreen\nblue\n", x=PIXEL, method=zipfile.ZIP_STORED):
    metadata = {0: "Colours", 1: "Two\nlines\x1b[2J", 2: "v1", 3: [{2: inputs, 3: outputs}]}
    files = {"readme.txt": "Not labels.", "étiquettes.txt": labels}
    return with_metadata(model_table(copying(x)), metadata | {4: "Anon", 5: "CC0"}, files, method)


@pytest.fixture
def photo(nnapi):
    Image.new("RGB", (1, 1), COLOUR).save(nnapi.folder / "photo.png")
    return "photo.png"


def values(nnapi, model, *arguments):
    return nnapi.json("run", nnapi.write("model", model), *arguments)["outputs"][0]["values"]


def test_inspect_shows_it(nnapi):
    model = nnapi.write("model", described([NORMALIZED], [labelled()]))
    assert nnapi.json("inspect", model)["metadata"] == {
        "name": "Colours",
        "description": "Two\nlines\x1b[2J",
        "version": "v1",
        "author": "Anon",
        "license": "CC0",
        "properties": {},
        "inputs": [
            {"name": "image", "description": "One pixel.", "content": "rgb"}
            | {"mean": [5, 2, 0.485], "std": [50], "min": [-0.1], "max": [5]}
        ],
        "outputs": [{"labelled": "axis", "labels": ["red", "green", "blue"]}],
    }
    lines = [line.strip() for line in nnapi.text("inspect", model).splitlines()]
    wanted = {"description: Two lines?[2J", "mean: 5, 2, 0.485", "labels: red, green, blue"}
    assert wanted <= set(lines)


def test_run_needs_no_flag(nnapi, photo):
    model = nnapi.write("model", described([NORMALIZED], [labelled()]))
    printed = nnapi.text("run", model, photo)
    assert " ".join(printed.split()) == "5.0000 0 red 2.0000 1 green -0.0097 2 blue"
    assert "-> out/output_0.npy" in nnapi.text("run", model, photo, "--output-dir", "out")


def test_flags_come_first(nnapi, photo):
    model = described([NORMALIZED], [labelled()])
    assert values(nnapi, model, photo, "--mean", 2) == pytest.approx([5.06, 2, -0.04])
    names = nnapi.write("names.txt", b"a\nb\nc\n")
    assert nnapi.json("run", "model", photo, "--labels", names)["top"][0]["label"] == "a"


def test_a_quantized_input_is_normalized_and_then_quantized(nnapi, photo):
    x = Tensor(np.zeros((1, 1, 1, 3), np.int8), scale=0.1, zero=-3)
    assert values(nnapi, described([NORMALIZED], [{}], x=x), photo) == [47, 17, -3]


def test_plain_integers_get_the_pixels(nnapi, photo):
    x = Tensor(np.zeros((1, 1, 1, 3), np.int32))
    assert values(nnapi, described([NORMALIZED], [{}], x=x), photo) == list(COLOUR)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("text", ["\ufeffé\r\n\r\n7 up\r\n\r\n", "é\r\r7 up", "é\n\n7 up"])
def test_labels_as_editors_save_them(nnapi, text, method):
    model = nnapi.write("model", described([{}], [labelled()], text.encode(), method=method))
    assert nnapi.json("inspect", model)["metadata"]["outputs"][0]["labels"] == ["é", "", "7 up"]


def test_labels_of_another_count_name_nothing(nnapi, photo):
    model = nnapi.write("model", described([{}], [labelled()], b"green\nblue\n"))
    assert nnapi.text("run", model, photo).startswith("output 0")
    assert nnapi.json("run", model, photo, "--top", 1)["top"][0]["label"] is None


def test_ports_that_were_added_later_have_none(nnapi):
    model = nnapi.write("model", described([NORMALIZED], []))
    assert nnapi.json("inspect", model)["metadata"]["outputs"] == [{}]


def test_labels_of_values(nnapi):
    model = nnapi.write("model", described([{}], [labelled(VALUE_LABELS)]))
    printed = nnapi.text("run", model, nnapi.write("x.npy", np.float32([2, 0.5, 3])))
    assert printed.endswith(" 2 (blue) 0.5 3\n")


WHOLE = described([NORMALIZED], [labelled()])
DAMAGED = {
    "not in the format": WHOLE.replace(b"M001", b"M002"),
    "not packed": WHOLE[:-30],
    "is damaged": WHOLE.replace(b"green", b"GREEN"),
    "not UTF-8": described([{}], [labelled()], "red".encode("utf-16")),
    "describes 2 inputs": described([{}, {}], [{}]),
    "no finite numbers": described([{4: [{0: 1, 1: {1: np.float32([0])}}]}], [{}]),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_damage_stops_only_what_needs_it(nnapi, photo, cause):
    model = nnapi.write("model", DAMAGED[cause])
    assert cause in nnapi.text("inspect", model)
    assert cause in nnapi.failure("run", model, photo)
    assert values(nnapi, DAMAGED[cause], photo, "--mean", 0, "--std", 1) == list(COLOUR)
    assert values(nnapi, DAMAGED[cause], nnapi.write("x.npy", np.float32([1, 2, 3]))) == [1, 2, 3]


def test_each_signature_has_its_own(nnapi):
    table = model_table(copying(PIXEL), copying(PIXEL))
    table[7] = [{2: "first", 4: 0}, {2: "second", 4: 1}]
    model = with_metadata(table, {3: [{2: [{0: "one"}]}, {2: [{0: "two"}]}]}, {})
    report = nnapi.json("inspect", nnapi.write("model", model), "--signature", "second")
    assert report["metadata"]["inputs"] == [{"name": "two"}]


def onnx_image_model(**properties):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17], model_version: 3, producer_name: "hand">
        colours (float[3] stored, float[1, 3, 1, 2] x) => (float[1, 3, 1, 2] y)
        <float[3] stored = {1, 2, 3}> { y = Identity(x) }""")
    model.doc_string = "Copies."
    model.graph.input[1].doc_string = "One pixel."
    model.graph.input[1].type.denotation = "IMAGE"
    onnx.helper.set_model_props(model, properties)
    return model.SerializeToString()


def test_onnx_properties(nnapi):
    properties = {"model_author": "Anon", "names": '{0: "é"}\n', "empty": ""}
    model = nnapi.write("model", onnx_image_model(**properties))
    assert nnapi.json("inspect", model)["metadata"] == {
        "name": "colours",
        "description": "Copies.",
        "version": "3",
        "author": "Anon",
        "producer": "hand",
        "properties": properties,
        "inputs": [{"description": "One pixel.", "content": "image"}],
        "outputs": [{}],
    }
    assert '  names: {0: "é"} \n' in nnapi.text("inspect", model)


@pytest.mark.parametrize(
    ("order", "limits", "expected"),
    [
        ("Rgb8", "NominalRange_0_255", [255, 102, 0]),
        ("BGR8", "normalized_0_1", [0, 0.4, 1]),
        ("Bgr8", "Normalized_1_1", [-1, -0.2, 1]),
        ("Rgb8", "NominalRange_16_235", [235, 103.6, 16]),
    ],
)
def test_onnx_image_properties(nnapi, photo, order, limits, expected):
    properties = {"Image.BitmapPixelFormat": order, "image.nominalpixelrange": limits}
    assert values(nnapi, onnx_image_model(**properties), photo)[::2] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["mobilenet_v2_i8", "mobilenet_v2_u8"])
def test_published_models(nnapi, name):
    model = SHARED / "models" / name / "model.tflite"
    if not model.exists():
        pytest.skip(f"there is no {model}")
    portrait = "/usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg"
    assert nnapi.text("run", model, portrait).splitlines()[0].endswith("military uniform")
