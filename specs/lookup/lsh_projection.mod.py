from nnapi_testgen.answers import F16, F32, I32, U8, Samples, apply, example, omitted

draw = Samples(21)

# The type of the hash seeds and weights, and the input's type and shape.
INPUTS = [(F32, F32, [5, 3]), (F32, I32, [7]), (F32, U8, [4, 5]), (F16, F16, [3, 2, 2])]

for real, type_, shape in INPUTS:
    seeds, x = draw.tensor(real, [3, 5]).as_constant(), draw.tensor(type_, shape)
    for form, kind in {"legacy": 1, "dense": 2, "sparse": 3}.items():
        weights = omitted(real) if form == "legacy" else draw.tensor(real, shape[:1])
        example(form, apply("LSH_PROJECTION", seeds, x, weights, kind))
