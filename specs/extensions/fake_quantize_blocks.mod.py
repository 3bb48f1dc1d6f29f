def rounded(block, symmetric):
    """To 255 steps that span the block and zero, or to 127 on each side of zero."""
    low, high = min(block.min(), 0), max(block.max(), 0)
    step = max(high, -low) / 127 if symmetric else (high - low) / 255
    if not step:
        return block
    least = -127 if symmetric else np.rint(low / step)
    return np.clip(np.rint(block / step), least, least + 255) * step


for block_size, symmetric in ((0, False), (0, True), (16, False), (16, True)):
    values = np.random.uniform(-3, 5, [4, 40]).astype(np.float32).astype(float)
    values[1], values[2] = 0, np.abs(values[2])
    cuts = range(block_size, 40, block_size) if block_size else []
    expected = [
        np.concatenate([rounded(block, symmetric) for block in np.split(row, cuts)])
        for row in values
    ]
    x, y = Input("x", ("TENSOR_FLOAT32", [4, 40])), Output("y", ("TENSOR_FLOAT32", [4, 40]))
    model = Model().Operation("FAKE_QUANTIZE_BLOCKS", x, block_size, symmetric).To(y)
    name = f"{'symmetric' if symmetric else 'asymmetric'}_{block_size}"
    Example({x: values, y: expected}, model=model, name=name)
