import io

import numpy as np
import pytest
from PIL import Image, ImageOps
from tflite_builder import Graph, given

PIXELS = np.random.default_rng(1).integers(0, 256, (6, 5, 3), np.uint8)


def encode(pixels, format_="PNG", **details):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, format_, **details)
    return stream.getvalue()


def arguments(nnapi, picture, like, **details):
    x = given(like, **details)
    return "run", nnapi.model(Graph(x).giving(x)), "--input", nnapi.write("Photo 1.PNG", picture)


def seen(nnapi, picture, like, *flags, **details):
    """What a model whose input is `like` receives."""
    report = nnapi.json(*arguments(nnapi, picture, like, **details), *flags)
    return np.reshape(report["outputs"][0]["values"], like.shape)


def test_defaults_follow_the_input_type(nnapi):
    picture = encode(PIXELS)
    np.testing.assert_array_equal(seen(nnapi, picture, PIXELS[None], scale=0.5, zero=3)[0], PIXELS)
    np.testing.assert_array_equal(seen(nnapi, picture, PIXELS.astype(np.int8)), PIXELS - 128.0)
    np.testing.assert_allclose(seen(nnapi, picture, PIXELS * 1.0), PIXELS / 127.5 - 1, atol=1e-6)


def test_normalization_and_channel_order(nnapi):
    got = seen(nnapi, encode(PIXELS), PIXELS * 1.0, "--bgr", "--mean", "1,2,3", "--std", "2")
    np.testing.assert_allclose(got, (PIXELS[..., ::-1] - [1, 2, 3]) / 2)
    got = seen(
        nnapi,
        encode(PIXELS),
        PIXELS.astype(np.int8),
        "--mean=0",
        "--std=255",
        scale=1 / 51,
        zero=-9,
    )
    np.testing.assert_array_equal(got, np.round(PIXELS / 5) - 9)


def test_layouts(nnapi):
    planes = PIXELS.transpose(2, 0, 1)[None].repeat(2, 0)
    np.testing.assert_array_equal(seen(nnapi, encode(PIXELS), planes), planes)
    grey = PIXELS[..., 0]
    np.testing.assert_array_equal(seen(nnapi, encode(grey), PIXELS), np.dstack([grey] * 3))


def test_what_is_transparent_lies_on_white(nnapi):
    alpha = PIXELS[::-1, :, :1]
    drawing = np.dstack([PIXELS, alpha])
    on_white = np.uint8(np.round(255 - (255 - PIXELS) * (alpha / 255)))
    np.testing.assert_array_equal(seen(nnapi, encode(drawing), PIXELS), on_white)
    np.testing.assert_array_equal(seen(nnapi, encode(drawing[..., 2:]), alpha), on_white[..., 2:])
    np.testing.assert_array_equal(seen(nnapi, encode(drawing), drawing), drawing)
    keyed = encode(np.uint8([[0, 7], [7, 0]]), transparency=0)
    assert seen(nnapi, keyed, PIXELS[:2, :2, :1]).ravel().tolist() == [255, 7, 7, 255]


def test_ways_to_resize(nnapi):
    wide = np.uint8([[10] * 40 + [100] * 40 + [200] * 40] * 40)
    picture, square = encode(wide), np.zeros((12, 12, 1), np.uint8)
    np.testing.assert_allclose(seen(nnapi, picture, square)[0, [0, 6, 11], 0], [10, 100, 200], 0.02)
    assert np.unique(seen(nnapi, picture, square, "--resize", "crop")).tolist() == [100]
    padded = seen(nnapi, picture, square, "--resize", "pad")
    np.testing.assert_allclose(padded[:, 6, 0], [0] * 4 + [100] * 4 + [0] * 4, 0.02)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_photograph_is_turned_upright(nnapi, kind, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    picture = encode(PIXELS, kind, exif=exif, quality=100, subsampling=0)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(picture))))
    np.testing.assert_allclose(seen(nnapi, picture, upright), upright, atol=3)


@pytest.mark.parametrize(
    "before",
    [b"\xff", b"\xff" * 4, b"\0\0", b"\xff\xfe\0\4hi", b"\xff\xec\0\2", b"\xff\xe1\0\5xmp"],
    ids=["fill byte", "fill bytes", "padding", "comment", "APP12", "another APP1"],
)
def test_the_orientation_is_found_whatever_comes_before_it(nnapi, before):
    exif = Image.Exif()
    exif[0x112] = 3
    picture = encode(PIXELS, "JPEG", exif=exif, quality=100, subsampling=0)
    picture = picture.replace(b"\xff\xe1", before + b"\xff\xe1", 1)
    np.testing.assert_allclose(seen(nnapi, picture, PIXELS), PIXELS[::-1, ::-1], atol=4)


def test_what_cannot_be_fitted_gets_its_cause(nnapi):
    picture = encode(PIXELS)
    assert "not a whole JPEG or PNG" in nnapi.failure(*arguments(nnapi, picture[:60], PIXELS))
    assert "no height, width" in nnapi.failure(*arguments(nnapi, picture, np.zeros((1, 10))))
    assert "--mean has 2 numbers" in nnapi.failure(
        *arguments(nnapi, picture, PIXELS), "--mean", "1,2"
    )
