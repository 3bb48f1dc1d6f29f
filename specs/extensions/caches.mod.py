# A cache of keys or values, written at each batch's own position.
import numpy as np
from nnapi_testgen.answers import F16, F32, I32, Samples, declare, example, refused, tensor

draw = Samples(17)


def check(label, cache, news, starts, positions, *capacity):
    batches, heads, count, depth = news.real.shape
    answer = np.zeros([batches, heads, positions, depth])
    answer[:, :, : cache.real.shape[2]] = cache.real
    for batch, start in enumerate(starts):
        answer[batch, :, start : start + count] = news.real[batch]
    result = tensor(cache.encoding, answer)
    updated = declare("UPDATE_CACHE", cache, news, tensor(I32, starts), *capacity, result=result)
    example(label, updated, extended=True)


for type_ in (F32, F16):
    cache, news = draw.tensor(type_, [2, 3, 5, 4]), draw.tensor(type_, [2, 3, 2, 4])
    check("at_both_ends", cache, news, [0, 3], 5)
    check("with_room_enough", cache, news, [2, 1], 5, [4])
    check("growing", cache, news, [6, 4], 9, [9])
    check("growing_to_the_news", news, cache, [0, 0], 5, [3])

cache, news = draw.tensor(F32, [1, 2, 4, 3]), draw.tensor(F32, [1, 2, 2, 3])
refused("past_the_end", "UPDATE_CACHE", cache, news, tensor(I32, [3]), result=cache)
refused("before_the_start", "UPDATE_CACHE", cache, news, tensor(I32, [-1]), result=cache)
refused("too_many_positions", "UPDATE_CACHE", news, cache, [0], result=news)
refused("other_heads", "UPDATE_CACHE", cache, draw.tensor(F32, [1, 1, 2, 3]), [0], result=cache)
