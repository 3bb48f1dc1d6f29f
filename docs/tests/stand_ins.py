"""Small files, and smaller jobs, in place of those that the samples name."""

import re
import struct

import numpy as np
from nnapi_command import noise
from onnx_builder import build, ints
from PIL import Image
from tflite_builder import (
    VALID,
    Graph,
    given,
    model_table,
    quantized,
    serialize,
    with_metadata,
)

LABELS = "background\ncat\ndog\n"


def classifier(side, dtype=np.float32):
    """The mean of each colour is a class's score."""

    def tensor(real):
        return real if dtype == np.float32 else quantized(real, dtype, scale=1 / 255)

    graph, scores = Graph(), np.zeros((1, 3), np.float32)
    picture = given(tensor(np.zeros((1, side, side, 3), np.float32)), name="picture")
    window = (VALID, side, side, side, side)
    means = graph.add("AVERAGE_POOL_2D", [picture], tensor(scores.reshape(1, 1, 1, 3)), window)
    graph.add("RESHAPE", [means, [1, 3]], tensor(scores)).name = "scores"
    return model_table(graph)


def described_classifier():
    picture = {4: [{0: 1, 1: {0: np.float32([127.5]), 1: np.float32([127.5])}}]}
    graph = {2: [picture], 3: [{6: [{0: "labels.txt", 2: 2}]}]}
    return with_metadata(classifier(8), {3: [graph]}, {"labels.txt": LABELS})


def golden_file():
    tensors = noise(10, 5), noise(5), noise(3, 10)
    tensors += (tensors[2] @ tensors[0] + tensors[1],)
    return b"".join(struct.pack("<i", each.size) + each.tobytes() for each in tensors)


def onnx_model():
    return build(
        "y = MatMul(x, w)", {"x": noise(1, 4)}, {"w": noise(4, 3)}, open_inputs=["x"]
    ).SerializeToString()


def decoder():
    text = """x = Gather(words, input_ids)
        ones = ReduceSum<keepdims=0>(attention_mask, axis)
        total = Cast<to=6>(ones)
        last = Sub(total, one)
        logits, present_key, present_value =
            com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1>
            (x, x, x, past_key, past_value, last, total)"""
    inputs = dict.fromkeys(["input_ids", "attention_mask"], np.ones((1, 1), np.int64))
    inputs |= dict.fromkeys(["past_key", "past_value"], noise(1, 1, 1, 16))
    constants = {"words": noise(16, 16), "axis": ints(1), "one": np.int32(1)}
    model = build(text, inputs, constants, open_inputs=inputs)
    for name in ("logits", "present_key", "present_value"):
        model.graph.output.add(name=name)
    return model.SerializeToString()


def write_stand_ins(folder):
    contents = {
        "model.tflite resnet.tflite a.tflite b.tflite": serialize(classifier(8)),
        "mobilenet.tflite mobilenet_v2.tflite": serialize(classifier(224, np.uint8)),
        "classifier.tflite": described_classifier(),
        "model.onnx": onnx_model(),
        "decoder.onnx": decoder(),
        "labels.txt": LABELS.encode(),
        "dense.nnlayergolden": golden_file(),
    }
    for names, data in contents.items():
        for name in names.split():
            (folder / name).write_bytes(data)
    for name in ("cat.jpg", "photo.jpg", "grace_hopper.jpg"):
        Image.new("RGB", (9, 7), "teal").save(folder / name)
    np.save(folder / "cat.npy", noise(1, 8, 8, 3))


LIBRARY = '"$PWD/build/lib/libneuralnetworks.so"'
SUBSTITUTES = {
    r"/opt/npu/libneuralnetworks\.so": f"{LIBRARY} --shard 1/200",
    r"(/path/to|\.)/libneuralnetworks\.so": LIBRARY,
    r"--count \d+": "--count 5",
    r"NNAPID_ISA=NAME": "NNAPID_ISA=portable",
    r"tcp:(0\.0\.0\.0|board):7441": "tcp:127.0.0.1:$PORT",
    r"nnapi bench \S+": r"\g<0> --runs 2",
}


def substituted(command):
    for pattern, replacement in SUBSTITUTES.items():
        command = re.sub(pattern, replacement, command)
    return command
