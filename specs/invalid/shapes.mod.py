# Each call has the right types and ranks, and one shape or value that NNAPI forbids.
from nnapi_testgen.answers import BOOL8, F32, I32, NONE, RELU, Instead, Samples, spoiled, tensor

draw = Samples(49)


def shaped(*shape, type_=F32):
    return draw.tensor(type_, shape, 0.5, 2)


x, image, truths = shaped(2, 3), shaped(4, 4, 6, 4), shaped(2, 3, type_=BOOL8)

narrow = Instead(shaped(2, 2), of=x)
for name in ("SUB", "MUL", "DIV"):
    spoiled(f"{name}_without_broadcast", name, x, narrow, NONE)
    spoiled(f"{name}_unknown_activation", name, x, x, Instead(4, of=NONE))
for name in (
    "MAXIMUM",
    "MINIMUM",
    "POW",
    "PRELU",
    "EQUAL",
    "NOT_EQUAL",
    "LESS",
    "LESS_EQUAL",
    "GREATER",
    "GREATER_EQUAL",
):
    spoiled(f"{name}_without_broadcast", name, x, narrow)
for name in ("LOGICAL_AND", "LOGICAL_OR"):
    spoiled(
        f"{name}_without_broadcast", name, truths, Instead(shaped(2, 2, type_=BOOL8), of=truths)
    )
spoiled("select_of_unequal_shapes", "SELECT", truths, x, narrow)
integers = shaped(3, type_=I32)
for name in ("ADD", "SUB", "MUL", "DIV"):
    spoiled(f"{name}_of_integers_with_activation", name, integers, integers, Instead(RELU, of=NONE))

for label, axis in {
    "past_the_end": Instead(2, of=1),
    "before_the_start": Instead(-3, of=0),
}.items():
    for name, *inputs in [
        ("ARGMIN", x, axis),
        ("CHANNEL_SHUFFLE", x, 1, axis),
        ("CONCATENATION", x, x, axis),
        ("GATHER", x, axis, [0]),
        ("L2_NORMALIZATION", x, axis),
        ("LOCAL_RESPONSE_NORMALIZATION", x, 1, 1.0, 1.0, 0.5, axis),
        ("LOG_SOFTMAX", x, 1.0, axis),
        ("SOFTMAX", x, 1.0, axis),
        ("SPLIT", x, axis, 1),
    ]:
        spoiled(f"{name}_axis_{label}", name, *inputs)
axes = Instead([2], of=[1])
for name in ("REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"):
    spoiled(f"{name}_axis_past_the_end", name, x, axes, True)
for name in ("REDUCE_ALL", "REDUCE_ANY"):
    spoiled(f"{name}_axis_past_the_end", name, truths, axes, True)
spoiled("mean_axis_past_the_end", "MEAN", x, axes, 1)
spoiled("reverse_axis_past_the_end", "REVERSE", x, axes)
spoiled("squeeze_axis_past_the_end", "SQUEEZE", shaped(3, 1), axes)
spoiled("expand_dims_axis_past_the_end", "EXPAND_DIMS", x, Instead(3, of=2))
spoiled("pack_axis_past_the_end", "PACK", Instead(3, of=2), x, x)
spoiled("transpose_axis_past_the_end", "TRANSPOSE", x, Instead([2, 0], of=[1, 0]))

spoiled("softmax_with_no_beta", "SOFTMAX", x, Instead(0.0, of=1.0))
for label, k in {"more_than_there_are": 4, "none": 0}.items():
    spoiled(f"top_{label}", "TOPK_V2", x, Instead(k, of=3))
spoiled("pack_of_unequal_shapes", "PACK", 0, x, narrow)
spoiled("split_that_does_not_divide", "SPLIT", Instead(shaped(2, 5), of=shaped(2, 4)), 1, 2)
spoiled("short_permutation", "TRANSPOSE", x, Instead([1], of=[1, 0]))
spoiled("short_multiples", "TILE", x, Instead([2], of=[1, 2]))
spoiled("short_paddings", "PAD", x, Instead([[1, 1]], of=[[1, 1], [0, 0]]))
spoiled(
    "pad_v2_negative_padding", "PAD_V2", x, Instead([[0, 0], [-1, 2]], of=[[0, 0], [0, 1]]), 0.0
)
spoiled("unknown_mirror_mode", "MIRROR_PAD", x, [[0, 0], [1, 1]], Instead(2, of=1))
spoiled("symmetric_too_far", "MIRROR_PAD", x, Instead([[0, 0], [4, 0]], of=[[0, 0], [3, 1]]), 1)
spoiled("slice_before_the_start", "SLICE", x, Instead([0, -1], of=[0, 0]), [2, 1])
spoiled("short_strides", "STRIDED_SLICE", x, [0, 0], [2, 3], Instead([1], of=[1, 1]), 0, 0, 0)
spoiled("negative_fill", "FILL", Instead([2, -3], of=[2, 3]), tensor("FLOAT32", 1))

for name in ("DEPTH_TO_SPACE", "SPACE_TO_DEPTH"):
    spoiled(f"{name}_no_block", name, image, Instead(0, of=2))
spoiled("depth_that_does_not_divide", "DEPTH_TO_SPACE", Instead(shaped(4, 4, 6, 5), of=image), 2)
taller = Instead(shaped(4, 5, 6, 4), of=image)
spoiled("space_to_depth_with_a_spare_row", "SPACE_TO_DEPTH", taller, 2)
spoiled("space_to_batch_with_a_spare_row", "SPACE_TO_BATCH_ND", taller, [2, 2], [[0, 0], [0, 0]])
spoiled(
    "batch_that_does_not_divide", "BATCH_TO_SPACE_ND", Instead(shaped(5, 4, 6, 4), of=image), [2, 2]
)

keys = tensor(I32, [1, 5])
spoiled(
    "fewer_rows_than_keys", "HASHTABLE_LOOKUP", tensor(I32, [1]), keys, Instead(shaped(1, 3), of=x)
)
