"""Writes models from ONNX's text syntax, and holds `nnapi` to ONNX Runtime's answers."""

import numpy as np
import pytest

onnx = pytest.importorskip("onnx", reason="the onnx package needs Python 3.11")
onnxruntime = pytest.importorskip("onnxruntime")


def ints(*numbers):
    return np.array(numbers, np.int64)


def floats(*numbers):
    return np.array(numbers, np.float32)


def integers(dtype, *shape, below=None):
    """Over the type's range, or from 0 to `below`."""
    bounds = (0, below) if below else (np.iinfo(dtype).min, np.iinfo(dtype).max + 1)
    return np.random.default_rng(shape).integers(*bounds, shape).astype(dtype)


def declared(name, array, is_open=False):
    kind = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    sizes = [f"{name}_{axis}" for axis in range(array.ndim)] if is_open else array.shape
    return onnx.helper.make_tensor_value_info(name, kind, sizes)


def as_tensor(name, value):
    if isinstance(value, onnx.TensorProto):
        return value
    return onnx.numpy_helper.from_array(np.asarray(value), name)


def build(text, inputs, constants=None, version=21, open_inputs=(), functions=""):
    """The outputs are the results whose names begin with y."""
    header = f'<ir_version: 10, opset_import: ["": {version}, "com.microsoft": 1, "local": 1]>'
    model = onnx.parser.parse_model(f"{header} main () => () {{ {text} }} {functions}")
    graph = model.graph
    graph.input.extend(declared(name, x, name in open_inputs) for name, x in inputs.items())
    graph.initializer.extend(as_tensor(*item) for item in (constants or {}).items())
    results = [name for node in graph.node for name in node.output if name.startswith("y")]
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in results)
    return model


def save(nnapi, model):
    return nnapi.write("model.onnx", model.SerializeToString())


def answers(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)


def compare(outputs, expected, tolerance=2e-5, steps=0):
    for actual, wanted in zip(outputs, expected, strict=True):
        assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(actual, wanted, rtol=tolerance, atol=tolerance)
        elif steps:
            assert np.abs(actual.astype(int) - wanted).max() <= steps
        else:
            np.testing.assert_array_equal(actual, wanted)


def check(nnapi, text, inputs, constants=None, tolerance=2e-5, steps=0, expected=None, **details):
    """Runs it with the inputs' sizes stated, and again with them open. Lists keep their length."""
    inputs = {name: np.asarray(x) for name, x in inputs.items()}
    tensors = [name for name, x in inputs.items() if x.ndim > 1]
    for open_inputs in ([], tensors) if tensors else ([],):
        model = build(text, inputs, constants, open_inputs=open_inputs, **details)
        expected = expected or answers(model, inputs)
        compare(nnapi.run(save(nnapi, model), inputs.values()), expected, tolerance, steps)


def refusal(nnapi, model):
    return nnapi.failure("inspect", save(nnapi, model))
