'use strict';

const assert = require('node:assert/strict');

require('nnapid/register');

const { Builder, evaluate, float32, nn } = require('./support/graphs');

const webml = navigator.ml.getNeuralNetworkContext();
const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

/** Runs one operation on the values 1, 2, 3 and so on. */
async function apply(context, code, inputShape, otherInputs, outputShape) {
  const count = (shape) => shape.reduce((a, b) => a * b);
  const graph = await Builder.create(context);
  const input = graph.operand(float32(...inputShape));
  const result = graph.operation(code, [input, ...otherInputs(graph)], float32(...outputShape));
  // An operand after the translation shows that the caller's numbering still holds.
  const output = graph.operation(nn.ABS, [result], float32(...outputShape));
  const model = await graph.finish([input], [output]);
  const values = Float32Array.from(upTo(count(inputShape)));
  return evaluate(model, [values], new Float32Array(count(outputShape)));
}

const ints = (graph, ...values) => values.map((value) => graph.int(value));

describe('WebML', () => {
  it('has one shared context, whose createModel ignores its options', async () => {
    assert.equal(navigator.ml.getNeuralNetworkContext(), webml);
    const model = await webml.createModel({ backend: 'WASM', prefer: 'fast', iterations: 1 });
    assert.equal(model.addOperand(float32(1)), undefined);
    assert.deepEqual(
      [webml.ATROUS_CONV_2D, webml.ATROUS_DEPTHWISE_CONV_2D, webml.SQUARED_DIFFERENCE],
      [10003, 10004, 10008],
    );
  });

  for (const [dialect, context] of Object.entries({ WebML: webml, NNAPI: nn })) {
    describe(`in the ${dialect} context`, () => {
      it('dilates a convolution by width, then height', async () => {
        const run = (padding, shape) => {
          const operands = (graph) => [
            graph.floats([1, 2, 2, 1], [1, 1, 1, 1]),
            graph.floats([1], [0]),
            ...ints(graph, ...padding, 2, 1, nn.FUSED_NONE),
          ];
          return apply(context, context.ATROUS_CONV_2D, [1, 3, 3, 1], operands, shape);
        };
        assert.deepEqual(await run([nn.PADDING_VALID], [1, 2, 1, 1]), [14, 26]);
        assert.deepEqual(await run([1, 0, 0, 0], [1, 2, 2, 1]), [7, 14, 13, 26]);
      });

      it('dilates a depthwise convolution, with its multiplier', async () => {
        for (const padding of [[nn.PADDING_VALID], [0, 0, 0, 0]]) {
          const operands = (graph) => [
            graph.floats([1, 2, 2, 2], [1, 2, 1, 2, 1, 2, 1, 2]),
            graph.floats([2], [0, 0]),
            ...ints(graph, ...padding, 2, 1, 2, nn.FUSED_NONE),
          ];
          const code = context.ATROUS_DEPTHWISE_CONV_2D;
          const result = await apply(context, code, [1, 3, 3, 1], operands, [1, 2, 1, 2]);
          assert.deepEqual(result, [14, 28, 26, 52]);
        }
      });

      it('squares a difference', async () => {
        const other = (graph) => [graph.floats([2], [4, 0])];
        assert.deepEqual(await apply(context, context.SQUARED_DIFFERENCE, [2], other, [2]), [9, 4]);
      });

      it('resizes by height, width and an integer align_corners', async () => {
        const resize = (align) => {
          const sizes = (graph) => ints(graph, 1, 5, align);
          return apply(context, nn.RESIZE_BILINEAR, [1, 1, 2, 1], sizes, [1, 1, 5, 1]);
        };
        assert.deepEqual(await resize(1), [1, 1.25, 1.5, 1.75, 2]);
        assert.deepEqual((await resize(0)).slice(3), [2, 2]);
      });

      it('ignores the mode of PAD', async () => {
        const operands = (graph) => [graph.int(0), graph.ints([1, 2], [1, 2])];
        assert.deepEqual(await apply(context, nn.PAD, [2], operands, [5]), [0, 1, 2, 0, 0]);
      });

      it('transposes a convolution by a tensor of strides, height first', async () => {
        const run = (strides) => {
          const operands = (graph) => [
            graph.floats([1, 1, 3, 1], [1, 10, 100]),
            graph.ints([4], [1, 1, 4, 1]),
            graph.ints([strides.length], strides),
          ];
          return apply(context, nn.TRANSPOSE_CONV_2D, [1, 1, 2, 1], operands, [1, 1, 4, 1]);
        };
        assert.deepEqual(await run([1, 2]), [1, 10, 102, 20]);
        assert.deepEqual(await run([1, 1, 2, 1]), [1, 10, 102, 20]);
        await assert.rejects(run([1, 2, 1]), { code: 'BAD_DATA', message: /strides/ });
      });

      it('reverses the axes when TRANSPOSE has no permutation', async () => {
        const result = await apply(context, nn.TRANSPOSE, [2, 3], () => [], [3, 2]);
        assert.deepEqual(result, [1, 4, 2, 5, 3, 6]);
      });
    });
  }

  it('reads three-operand RESIZE_BILINEAR by the context', async () => {
    const resize = (context, ...sizes) =>
      apply(context, nn.RESIZE_BILINEAR, [1, 1, 2, 1], (g) => ints(g, ...sizes), [1, 1, 4, 1]);
    assert.deepEqual(await resize(webml, 1, 4), [1, 1.5, 2, 2]);
    assert.deepEqual(await resize(nn, 4, 1), [1, 1.5, 2, 2]);
  });

  it('takes a parameter that is set after its operation', async () => {
    const graph = await Builder.create(webml);
    const input = graph.operand(float32(1, 1, 2, 1));
    const align = graph.operand({ type: nn.INT32 });
    const operands = [input, ...ints(graph, 1, 3), align];
    const output = graph.operation(nn.RESIZE_BILINEAR, operands, float32(1, 1, 3, 1));
    await assert.rejects(graph.finish([input], [output]), { message: /align_corners/ });
    graph.model.setOperandValue(align, Int32Array.of(1));
    await graph.model.finish();
    const result = await evaluate(graph.model, [Float32Array.of(1, 2)], new Float32Array(3));
    assert.deepEqual(result, [1, 1.5, 2]);
  });

  it('names its own operation when the count is wrong', async () => {
    const call = apply(webml, webml.ATROUS_CONV_2D, [1], () => [], [1]);
    await assert.rejects(call, { message: 'ATROUS_CONV_2D takes 7 or 10 inputs, not 1' });
  });
});
