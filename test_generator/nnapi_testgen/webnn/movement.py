"""Operations that move, repeat or drop elements."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .calls import Part, Step, Value, call, constant, data_type, is_quantized, translates
from .windows import layout


@translates("RESHAPE", "SQUEEZE", "EXPAND_DIMS")
def _reshape(step: Step) -> Value:
    return call("reshape", step.real(), step.output_shape)


@translates("BROADCAST_TO")
def _broadcast(step: Step) -> Value:
    return call("expand", step.real(), step.output_shape)


@translates("FILL")
def _fill(step: Step) -> Value:
    if is_quantized(step.outputs[0].type):
        raise step.lacks("of quantized values")
    value = constant(np.array(step.number("value"), data_type(step.outputs[0].type)))
    return call("expand", value, step.output_shape)


@translates("TRANSPOSE")
def _transpose(step: Step) -> Value:
    order = step.numbers("permutation") if step.has("permutation") else None
    return call("transpose", step.real(), permutation=order)


@translates("CONCATENATION")
def _concatenation(step: Step) -> Value:
    last = step.count - 1
    return call("concat", [step.real(each) for each in range(last)], step.axis(last))


@translates("PACK")
def _pack(step: Step) -> Value:
    shape = step.output_shape
    axis = step.number(0) % len(shape)
    shape[axis] = 1
    parts = [call("reshape", step.real(each), shape) for each in range(1, step.count)]
    return call("concat", parts, axis)


@translates("SPLIT")
def _split(step: Step) -> list[Value]:
    parts = call("split", step.real(), len(step.outputs), axis=step.axis())
    return [Part(parts, index) for index in range(len(step.outputs))]


@translates("TILE")
def _tile(step: Step) -> Value:
    return call("tile", step.real(), step.numbers("multiples"))


@translates("REVERSE")
def _reverse(step: Step) -> Value:
    return call("reverse", step.real(), axes=[step.axis()])


@translates("TRIANGULAR")
def _triangular(step: Step) -> Value:
    upper, diagonal = bool(step.number("upper")), step.number("diagonal", 0)
    return call("triangular", step.real(), upper=upper, diagonal=diagonal)


@translates("PAD", "PAD_V2", "MIRROR_PAD")
def _pad(step: Step) -> Value:
    amounts = step.numbers("paddings")
    operands = step.real(), amounts[::2], amounts[1::2]
    if min(amounts, default=0) < 0:
        raise step.lacks("by a negative amount")
    if step.name == "MIRROR_PAD":
        sizes = np.repeat(step.shape(), 2)
        if step.number("mode") == 0 and (amounts < sizes).all():
            return call("pad", *operands, mode="reflection")
        if step.number("mode") == 1 and max(amounts) <= 1:
            return call("pad", *operands, mode="edge")
        raise step.lacks("in this mode")
    if step.name == "PAD":
        return call("pad", *operands)
    value, declared = step.number("value"), step.operand(0).type
    if is_quantized(declared):
        value = (value - declared.zero_point) * declared.scale
    return call("pad", *operands, value=value)


@translates("SLICE")
def _slice(step: Step) -> Value:
    return call("slice", step.real(), step.numbers("begin"), step.output_shape)


@translates("STRIDED_SLICE")
def _strided_slice(step: Step) -> Value:
    def bound(name: str, axis: int) -> int | None:
        return None if step.number(f"{name}_mask") >> axis & 1 else step.numbers(name)[axis]

    picks = [
        range(size)[bound("begin", axis) : bound("end", axis) : step.numbers("strides")[axis]]
        for axis, size in enumerate(step.shape())
    ]
    if not all(picks):
        raise step.lacks("of nothing")
    starts = [min(each) for each in picks]
    sizes = [max(each) + 1 - min(each) for each in picks]
    y = call("slice", step.real(), starts, sizes, strides=[abs(each.step) for each in picks])
    if backward := [axis for axis, each in enumerate(picks) if each.step < 0]:
        y = call("reverse", y, axes=backward)
    return call("reshape", y, step.output_shape) if step.number("shrink_axis_mask") else y


def _indices(step: Step) -> Value:
    """Only nnapid's extensions allow one out of range, and each mode has its own result for it."""
    if step.number("batch_dims", 0) or step.number("index_mode", 0):
        raise step.lacks("with batches or a mode for indexes")
    return step.stored("indices")


@translates("GATHER", "GATHER_ELEMENTS")
def _gather(step: Step) -> Value:
    axis = step.axis()
    if step.name == "GATHER":
        return call("gather", step.real(), _indices(step), axis=axis)
    if np.delete(step.shape("indices"), axis).tolist() != np.delete(step.shape(), axis).tolist():
        raise step.lacks("from a part of the input")
    return call("gatherElements", step.real(), _indices(step), axis=axis)


@translates("GATHER_ND")
def _gather_nd(step: Step) -> Value:
    return call("gatherND", step.real(), _indices(step))


@translates("EMBEDDING_LOOKUP")
def _embedding_lookup(step: Step) -> Value:
    return call("gather", step.real("input"), step.stored("indices"))


def _regroup(x: Value, split: list[int], order: list[int], joined: list[int]) -> Value:
    return call("reshape", call("transpose", call("reshape", x, split), permutation=order), joined)


@translates("CHANNEL_SHUFFLE")
def _channel_shuffle(step: Step) -> Value:
    shape, axis, groups = step.shape(), step.axis(), step.number("groups")
    before, after = (int(np.prod(each)) for each in (shape[:axis], shape[axis + 1 :]))
    split = [before, groups, shape[axis] // groups, after]
    return _regroup(step.real(), split, [0, 2, 1, 3], shape)


def _in_nhwc(step: Step, move: Callable[[Value, list[int], list[int]], Value]) -> Value:
    """`move` gets the input, its shape and the output's."""
    if layout(step) == "nhwc":
        return move(step.real(), step.shape(), step.output_shape)
    order = [0, 2, 3, 1]
    given, wanted = ([each[axis] for axis in order] for each in (step.shape(), step.output_shape))
    y = move(call("transpose", step.real(), permutation=order), given, wanted)
    return call("transpose", y, permutation=[0, 3, 1, 2])


@translates("SPACE_TO_DEPTH", "DEPTH_TO_SPACE")
def _depth_blocks(step: Step) -> Value:
    block = step.number("block_size")

    def move(x: Value, given: list[int], wanted: list[int]) -> Value:
        batches, height, width, depth = given if step.name == "DEPTH_TO_SPACE" else wanted
        middle = [width, block] if step.name == "DEPTH_TO_SPACE" else [block, width]
        return _regroup(x, [batches * height, *middle, depth // block], [0, 2, 1, 3], wanted)

    return _in_nhwc(step, move)


@translates("SPACE_TO_BATCH_ND")
def _space_to_batch(step: Step) -> Value:
    (rows, columns), amounts = step.numbers("block_size"), step.numbers("paddings")

    def move(x: Value, given: list[int], wanted: list[int]) -> Value:
        padded = call("pad", x, [0, *amounts[::2], 0], [0, *amounts[1::2], 0])
        split = [given[0] * wanted[1], rows, wanted[2], columns, wanted[3]]
        return _regroup(padded, split, [1, 3, 0, 2, 4], wanted)

    return _in_nhwc(step, move)


@translates("BATCH_TO_SPACE_ND")
def _batch_to_space(step: Step) -> Value:
    rows, columns = step.numbers("block_size")

    def move(x: Value, given: list[int], wanted: list[int]) -> Value:
        split = [rows, columns, wanted[0] * given[1], *given[2:]]
        return _regroup(x, split, [2, 0, 3, 1, 4], wanted)

    return _in_nhwc(step, move)
