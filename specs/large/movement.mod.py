# Offsets, indexes and single dimensions that do not fit in 16 bits.
from nnapi_testgen.answers import F16, F32, I32, S8, U8, Samples, apply, apply_all, example, tensor

draw = Samples(44)


def large(name, *outputs):
    example(name, *outputs).DisableLifeTimeVariation()


for type_ in (F32, U8):
    x = draw.tensor(type_, [2, 46, 38, 19])
    large("transpose", apply("TRANSPOSE", x, [0, 3, 1, 2]))
    large("concatenation", apply("CONCATENATION", x, draw.tensor(x.encoding, [2, 46, 38, 1]), 3))

x = draw.tensor(S8, [2, 46, 38, 19])
large("reshape", apply("RESHAPE", x, [-1]))
large("pad", apply("PAD", x, [[0, 0], [1, 2], [3, 0], [0, 1]]))
large("pad_v2", apply("PAD_V2", x, [[0, 0], [0, 1], [1, 0], [0, 0]], -9))
large("squeeze", apply("SQUEEZE", apply("EXPAND_DIMS", draw.tensor(U8, [263, 257]), 1), [1]))
large("mirror_pad", apply("MIRROR_PAD", x, [[0, 0], [2, 1], [0, 3], [0, 0]], 0))
large("split", *apply_all("SPLIT", x, 2, 2))
large("reverse", apply("REVERSE", x, [1]))
large("space_to_depth", apply("SPACE_TO_DEPTH", x, 2))
large("space_to_batch", apply("SPACE_TO_BATCH_ND", x, [2, 3], [[0, 0], [1, 0]]))
large("batch_to_space", apply("BATCH_TO_SPACE_ND", x, [1, 2]))
large("pack", apply("PACK", 1, *(draw.tensor(x.encoding, [181, 191]) for _ in range(2))))
large("depth_to_space", apply("DEPTH_TO_SPACE", draw.tensor(F16, [1, 43, 41, 20]), 2))
large("channel_shuffle", apply("CHANNEL_SHUFFLE", draw.tensor(U8, [1877, 35]), 5, 1))
large("tile", apply("TILE", draw.tensor(U8, [7, 13]), [29, 31]))
large("fill", apply("FILL", [263, 257], tensor("FLOAT16", 1.5)))

line = draw.tensor(U8, [70001])
large("slice_far_along", apply("SLICE", line, [65531], [4463]))
large("strided_slice_backward", apply("STRIDED_SLICE", line, [69999], [2], [-1], 0, 0, 0))
large("gather_far_along", apply("GATHER", line, 0, draw.indexes([17011], 70001)))
rows = tensor(I32, [70000, 0, 65535, 65536, 32767, 32768, 256])
large(
    "embedding_far_along",
    apply("EMBEDDING_LOOKUP", rows, draw.tensor(U8, [70001, 2]).as_constant()),
)
