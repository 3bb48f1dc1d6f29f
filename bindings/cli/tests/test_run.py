"""nnapi run: arrays, raw bytes, labels and outputs."""

import codecs
import csv
import io

import numpy as np
import pytest
from nnapi_command import counting
from tflite_builder import Graph, given

X = counting(1, 2, 3, 4)


def echo(nnapi, value, **details):
    x = given(value, name="pixels", **details)
    return nnapi.model(Graph(x).giving(x))


def npy_bytes(array, version=(1, 0)):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def values(nnapi, *arguments):
    return nnapi.json("run", "model.tflite", *arguments)["outputs"][0]["values"]


FORMS = {
    "plain": npy_bytes(X),
    "Fortran order": npy_bytes(np.asfortranarray(X)),
    "big-endian": npy_bytes(X.astype(">f4")),
    "both, in float64": npy_bytes(np.asfortranarray(X).astype(">f8")),
    "float16": npy_bytes(X.astype(np.float16)),
    "int64": npy_bytes(X.astype(np.int64)),
    "no batch": npy_bytes(X[0]),
    "version 2": npy_bytes(X, (2, 0)),
    "version 3": npy_bytes(X, (3, 0)),
    "Python 2": npy_bytes(X).replace(b"(1, 2, 3, 4), }    ", b"(1L, 2L, 3L, 4L), }"),
    "raw": X.tobytes(),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_array_reads_the_same_however_it_is_saved(nnapi, form):
    echo(nnapi, X)
    assert values(nnapi, "--input", nnapi.write("entrée 1", FORMS[form])) == X.ravel().tolist()


def test_wide_floats_round_to_halves_once(nnapi):
    tie = 1 + 2**-11
    wide = np.array([tie, tie + 2**-40, -tie - 2**-40, 1 + 3 * 2**-11 - 2**-40, 2**-24, 1e-300])
    echo(nnapi, np.float16(wide))
    path = nnapi.write("x.npy", npy_bytes(wide))
    assert np.float16(values(nnapi, "--input", path)).tolist() == np.float16(wide).tolist()


def test_an_input_may_come_through_a_pipe(nnapi):
    text = nnapi.text("run", echo(nnapi, X), "--input", "/dev/stdin", input=npy_bytes(X))
    assert text == "output 0  pixels  float32 [1, 2, 3, 4]  0 1 2 3 4 5 6 7 ...\n"


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (
            X.transpose(0, 3, 1, 2),
            'is float32 [1, 4, 2, 3], but input "pixels" is float32 [1, 2, 3, 4]',
        ),
        (X.repeat(2, 0), "--batch sets the first dimension"),
        (X.astype(np.uint8), "is uint8"),
        (X.astype(np.complex64), "not plain floats"),
        (npy_bytes(X)[:-1], "truncated"),
        (npy_bytes(X)[:40], "truncated"),
        (npy_bytes(X) + b"\n", "more data than its shape"),
        (npy_bytes(X).replace(b"shape", b"shade"), "header is damaged"),
        (b"", "not a .npy file"),
    ],
    ids=range(9),
)
def test_a_wrong_array_gets_its_cause(nnapi, contents, cause):
    assert cause in nnapi.failure("run", echo(nnapi, X), "--input", nnapi.write("x.npy", contents))


def test_wrong_files_get_their_cause(nnapi):
    model, raw = echo(nnapi, X), nnapi.write("x.bin", bytes(95))
    assert 'has 95 bytes where input "pixels", float32 [1, 2, 3, 4], takes 96' in nnapi.failure(
        "run", model, "--input", raw
    )
    assert "cannot open nowhere.npy" in nnapi.failure("run", model, "--input", "nowhere.npy")
    assert "cannot open nowhere.tflite" in nnapi.failure("run", "nowhere.tflite")
    assert 'no file for "pixels"' in nnapi.failure("run", model)
    assert "names 2 files" in nnapi.failure("run", model, "--input", raw, raw)


def test_integers_are_narrowed_with_a_check(nnapi):
    model = echo(nnapi, np.int32([0, 0]))
    assert values(nnapi, "--input", nnapi.write("x.npy", np.int64([-(2**31), 7]))) == [-(2**31), 7]
    assert "holds 2147483648" in nnapi.failure(
        "run", model, "--input", nnapi.write("x.npy", np.int64([2**31, 7]))
    )


def test_64_bit_integers_change_sign_exactly_or_not_at_all(nnapi):
    model, large = echo(nnapi, np.int64([0])), 2**62 + 1
    assert nnapi.run(model, [np.uint64([large])])[0].tolist() == [large]
    assert values(nnapi, "--input", nnapi.write("x.npy", np.int64([large]))) == [large]
    path = nnapi.write("x.npy", np.uint64([2**63]))
    assert "does not fit" in nnapi.failure("run", model, "--input", path)


def test_a_float_too_large_for_its_input_is_refused(nnapi):
    model, path = echo(nnapi, np.float16([0])), nnapi.write("x.npy", np.float32([1e6]))
    assert "holds 1000000" in nnapi.failure("run", model, "--input", path)


def test_real_numbers_are_quantized_only_on_request(nnapi):
    model, path = (
        echo(nnapi, np.int8([0, 0, 0]), scale=0.5, zero=-3),
        nnapi.write("x.npy", np.float32([1, -2.1, 999])),
    )
    assert "--quantize" in nnapi.failure("run", model, "--input", path)
    assert values(nnapi, "--input", path, "--quantize") == [-1, -7, 127]


def test_several_inputs_and_a_new_output_folder(nnapi):
    graph = Graph()
    graph.add("SUB", [given(X), given(X)], X)
    paths = nnapi.write("a.npy", X * 3), nnapi.write("b.npy", X)
    nnapi.text("run", nnapi.model(graph), "--input", *paths, "--output-dir", "new/folder")
    assert [path.name for path in (nnapi.folder / "new/folder").iterdir()] == ["output_0.npy"]
    assert (nnapi.folder / "new/folder/output_0.npy").read_bytes() == npy_bytes(X * 2)
    assert "cannot write a.npy/output_0.npy" in nnapi.failure(
        "run", "model.tflite", "--input", *paths, "--output-dir", "a.npy"
    )


def test_an_output_folder_holds_one_run(nnapi):
    others = ["output_01.npy", "output_1.npy.bak", "output_final.npy", "state_1.npy"]
    (nnapi.folder / "out").mkdir()
    for name in [*others, "output_0.npy", "output_1.npy", "output_12.npy"]:
        nnapi.write(f"out/{name}", b"old")
    np.testing.assert_array_equal(nnapi.run(echo(nnapi, X), [X]), [X])
    assert sorted(path.name for path in nnapi.folder.glob("out/*")) == ["output_0.npy", *others]


def test_no_output_is_replaced_unless_all_are(nnapi):
    x = given(X)
    (nnapi.folder / "out/output_1.npy").mkdir(parents=True)
    nnapi.write("out/output_0.npy", b"old")
    model, path = nnapi.model(Graph(x).giving(x, x)), nnapi.write("x.npy", X)
    assert "cannot write" in nnapi.failure("run", model, "--input", path, "--output-dir", "out")
    assert (nnapi.folder / "out/output_0.npy").read_bytes() == b"old"
    assert len(list(nnapi.folder.glob("out/*"))) == 2


def test_another_models_states_are_refused(nnapi):
    path = nnapi.write("x.npy", X)
    nnapi.write("state_0.npy", X)
    assert "another model" in nnapi.failure("run", echo(nnapi, X), "--input", path, "--state-dir=.")


def test_a_cache_folder_that_cannot_be_made_fails_nothing(nnapi):
    folder = nnapi.write("file", b"") + "/cache"
    np.testing.assert_array_equal(nnapi.run(echo(nnapi, X), [X], "--cache-dir", folder), [X])


def csv_bytes(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue().encode()


SCORES = np.float32([[0.125, 0.5, 0.25, 0.5]])
LABELS = 'background\ncafé "au" lait\n747 jet\ndog, big\n'
ROWS = list(enumerate(LABELS.splitlines()))
NUMBERED = "".join(f"{index}  {name}\n" for index, name in ROWS)
LABEL_FORMS = {
    "plain": LABELS.encode(),
    "CRLF": LABELS.replace("\n", "\r\n").encode(),
    "CR": LABELS.replace("\n", "\r").encode(),
    "byte-order mark": codecs.BOM_UTF8 + LABELS.encode(),
    "UTF-16": LABELS.encode("utf-16"),
    "no last newline": LABELS.strip().encode(),
    "blank lines": ("\n" + LABELS.replace("\n", "\n\n")).encode(),
    "spaces": LABELS.replace("\n", " \t\n ").encode(),
    "numbered": NUMBERED.encode(),
    "table with a heading": ("index,name\n" + NUMBERED.replace("  ", ",")).encode(),
    "numbered with colons": NUMBERED.replace("  ", ":").encode(),
    "numbered with semicolons": NUMBERED.replace("  ", ";").encode(),
    "numbered in another order": "".join(sorted(NUMBERED.splitlines(True))[::-1]).encode(),
    "CSV": csv_bytes(ROWS),
    "CSV, all quoted": csv_bytes([("id", "name"), *ROWS[::-1]], quoting=csv.QUOTE_ALL),
    "CSV with tabs": csv_bytes(ROWS, delimiter="\t"),
    "CSV with a title and empty cells": csv_bytes(
        [("Classes", "", ""), ("", "", ""), ("id", "name", ""), *((*row, "") for row in ROWS)]
    ),
    "CSV by name": csv_bytes([("name", "id"), *sorted(row[::-1] for row in ROWS)]),
    "CSV of one column": csv_bytes(row[1:] for row in ROWS),
}


def classify(nnapi, labels, scores=SCORES):
    return (
        "run",
        echo(nnapi, scores),
        "--input",
        nnapi.write("x.npy", scores),
        "--labels",
        nnapi.write("labels.txt", labels),
    )


@pytest.mark.parametrize("form", LABEL_FORMS)
def test_labels_read_the_same_however_they_are_saved(nnapi, form):
    assert nnapi.text(*classify(nnapi, LABEL_FORMS[form])).splitlines() == [
        '  0.5000      1  café "au" lait',
        "  0.5000      3  dog, big",
        "  0.2500      2  747 jet",
        "  0.1250      0  background",
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["1 cent", "2 cents", "1 euro", "2 euros"],
        ["30 km/h", "50 km/h", "70 km/h", "90 km/h"],
        ["none", "1 star", "2 stars", "3 stars"],
        ["3", "2", "1", "0"],
        ['"', ",", '"Weird Al" Yankovic', '""'],
    ],
)
def test_names_that_only_look_like_a_table(nnapi, names):
    top = nnapi.json(*classify(nnapi, "\n".join(names).encode()))["top"]
    assert {entry["index"]: entry["label"] for entry in top} == dict(enumerate(names))


def test_rows_sorted_as_text_keep_their_numbers(nnapi):
    rows = sorted(f"{index} class {index}" for index in range(12))
    top = nnapi.json(*classify(nnapi, "\n".join(rows).encode(), counting(1, 12)))["top"]
    assert [entry["label"] for entry in top] == [f"class {index}" for index in (11, 10, 9, 8, 7)]


def test_the_best_of_each_row_as_json(nnapi):
    report = nnapi.json(
        *classify(nnapi, b"0 a\n1 b\n3 d", np.vstack([SCORES, [0, 0, 2, 1]]).astype(np.float32)),
        "--top",
        1,
    )
    assert report["top"] == [
        {"row": 0, "index": 1, "label": "b", "score": 0.5},
        {"row": 1, "index": 2, "label": None, "score": 2},
    ]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (b"a\nb\nc\n", "3 labels, but the model has 4 classes; one of them may count a background"),
        (b"0 a\n4 e", "names class 4"),
        (
            b"0 a\n1 b\n2 c",
            "0 to 2, but the model's are 0 to 3; one of them may count a background",
        ),
        (b"0 a\n2 c", "may count a background"),
        (b"0,a\n1,b", "names classes 0 to 1"),
        (b"0,a\n1,b\n1,c\n3,d", "names class 1 a second time"),
        (b"0,a\n3,d\nc\n1,b", "line 3 of labels.txt has no class number"),
        (b"\n", "has no labels"),
        (LABELS.encode("cp1252"), "line 2 of"),
        (LABELS.encode("utf-16")[:-1], "is not UTF-16"),
    ],
)
def test_labels_that_do_not_fit(nnapi, labels, cause):
    assert cause in nnapi.failure(*classify(nnapi, labels))


def test_bfloat16_is_numbers_but_for_its_bits_in_files(nnapi):
    real = np.array([[-3, 1.5, -0.25]], np.float32)
    bits = (real.view(np.uint32) >> 16).astype(np.uint16)
    model = echo(nnapi, bits, stored=("BFLOAT16", b""))
    for array in (real, bits):
        (written,) = nnapi.run(model, [array])
        assert written.dtype == np.uint16 and written.tolist() == bits.tolist()
    arguments = ("run", model, "--input", nnapi.write("x.npy", bits))
    assert "bfloat16 [1, 3]  -3 1.5 -0.25" in nnapi.text(*arguments)
    assert nnapi.text(*arguments, "--top", 3).split()[-5::2] == ["1", "2", "0"]
