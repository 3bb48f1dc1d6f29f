"""Translates a case into the calls and operand lists of the WebML API."""

from __future__ import annotations

from dataclasses import replace

from ..cases import Case, Operation
from .rewrites import GraphEditor, drop_default_options, map_operations
from .rules import Unsupported
from .signatures import LAYOUT_FLAG, layout_of, named_inputs

NO_FORM = "WebML has no such form"


def to_webml(case: Case) -> Case:
    if case.referenced or case.uses_extensions:
        raise Unsupported(NO_FORM, "referenced models and extensions")
    tensors = [each.type for each in case.operands() if each.type.is_tensor and each.data]
    if case.has_dynamic_outputs or any(not each.dimensions or not each.count for each in tensors):
        raise Unsupported(NO_FORM, "unknown dimensions")
    if not all(output.data for output in case.main.pick(case.main.outputs)):
        raise Unsupported(NO_FORM, "zero-sized output")
    return replace(
        map_operations(drop_default_options(case), _translated),
        is_relaxed=False,
        has_float16_accuracy=case.has_float16_accuracy or case.is_relaxed,
    )


def _translated(editor: GraphEditor, operation: Operation) -> Operation:
    if layout_of(editor.graph, operation) == "NCHW":
        raise Unsupported(NO_FORM, "NCHW")
    inputs = named_inputs(editor.graph, operation)
    if "dilation_width" in inputs:
        return _atrous(editor, operation, inputs)
    if operation.name == "RESIZE_BILINEAR" and inputs:
        return _resize(editor, operation, inputs)
    return operation


def _atrous(editor: GraphEditor, operation: Operation, inputs: dict[str, int]) -> Operation:
    """The rates stand where the strides did."""
    for side in ("width", "height"):
        if editor.constant(inputs[f"stride_{side}"]) != 1:
            raise Unsupported(NO_FORM, "dilation together with a stride")
        inputs[f"stride_{side}"] = inputs.pop(f"dilation_{side}")
    del inputs[LAYOUT_FLAG]
    return replace(operation, name=f"ATROUS_{operation.name}", inputs=tuple(inputs.values()))


def _resize(editor: GraphEditor, operation: Operation, inputs: dict[str, int]) -> Operation:
    if "half_pixel_centers" in inputs:
        raise Unsupported(NO_FORM, "half-pixel centers")
    if "output_height" in inputs:
        size = [inputs["output_height"], inputs["output_width"]]
    else:
        shape = editor.operands[operation.outputs[0]].type.dimensions
        if len(shape) != 4 or 0 in shape:
            raise Unsupported(NO_FORM, "resizing by a scale to an unknown size")
        size = [editor.add_int32("height", shape[1]), editor.add_int32("width", shape[2])]
    if "align_corners" in inputs:
        size.append(editor.add_int32("align_corners", 1))
    return replace(operation, inputs=(operation.inputs[0], *size))
