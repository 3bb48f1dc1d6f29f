from nnapi_testgen.answers import F16, FLOATS, I32, declare, example, tensor

# One class of each row outweighs the rest so far that any fair sampler must draw it.
for type_ in FLOATS:
    logits = tensor(type_, [[-60, 0, -70, -90], [500, 400, 300, 600], [-100, -200, -200, -200]])
    draws = tensor(I32, [[1] * 9, [3] * 9, [0] * 9])
    example("certain", declare("RANDOM_MULTINOMIAL", logits, 9, [37, 5], result=draws))

# Class 1 has probability 1/4, so its share of 2**20 draws has a standard deviation of 0.0004.
# The FP16 tolerance on that share is fourteen of those.
logits = Input("logits", (F16, [1, 2]))
draws = Internal("draws", (I32, [1, 2**20]))
real_draws = Internal("real_draws", (F16, [1, 2**20]))
share = Output("share", (F16, [1]))
model = Model("share")
model.Operation("RANDOM_MULTINOMIAL", logits, 2**20, [1, 2]).To(draws)
model.Operation("CAST", draws).To(real_draws)
model.Operation("MEAN", real_draws, [1], 0).To(share)
Example({logits: [math.log(3), 0], share: [0.25]})
