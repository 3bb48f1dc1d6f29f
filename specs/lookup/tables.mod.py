from nnapi_testgen.answers import (
    F32,
    FLOATS,
    I32,
    QUANT8,
    U8,
    Encoding,
    Samples,
    apply,
    apply_all,
    example,
    refused,
    tensor,
)

draw = Samples(20)

for type_ in (*FLOATS, *QUANT8, I32):
    table = draw.tensor(type_, [5, 3, 7])
    example("embedding", apply("EMBEDDING_LOOKUP", tensor(I32, [4, 0, 4, 2]), table.as_constant()))
    example("gather_rows", apply("GATHER", table, 0, [3, 3, 0]))
    example("gather_by_matrix", apply("GATHER", table, -1, draw.indexes([2, 3], 7)))
    example("gather_inner", apply("GATHER", table, 1, draw.indexes([2, 1, 2], 3)))

# Keys so far apart that comparing them by subtraction would overflow.
keys = tensor(I32, [-(2**31), -5, 0, 123456, 2**31 - 1])
lookups = tensor(I32, [123456, 7, -(2**31), 2**31 - 1, -6, 0])
for encoding in (Encoding(F32), Encoding(I32), Encoding(U8, 0.5, 0)):
    table = draw.tensor(encoding, [5, 3], 1, 90)
    found, hits = apply_all("HASHTABLE_LOOKUP", lookups, keys, table, to=[None, Encoding(U8, 1)])
    # As real numbers, a hit is not within tolerance of a miss.
    example("hashtable", found, apply("DEQUANTIZE", hits))

table, row = draw.tensor(F32, [3, 2]), draw.tensor(F32, [1, 2])
for form, index in {"past_the_end": 3, "negative": -1}.items():
    refused(f"embedding_{form}", "EMBEDDING_LOOKUP", tensor(I32, [index]), table, result=row)
    refused(f"gather_{form}", "GATHER", table, 0, tensor(I32, [index]), result=row)
