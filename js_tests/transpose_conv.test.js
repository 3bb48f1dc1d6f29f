'use strict';

const assert = require('node:assert/strict');

const { Builder, evaluate, nn } = require('./support/graphs');
const { describeShared } = require('./support/shared');

const FORMATS = {
  float32: [Float32Array, nn.TENSOR_FLOAT32],
  uint8: [Uint8Array, nn.TENSOR_QUANT8_ASYMM, nn.TENSOR_QUANT8_ASYMM_PER_CHANNEL],
  int16: [Int16Array, nn.TENSOR_QUANT16_SYMM, nn.TENSOR_QUANT16_SYMM_PER_CHANNEL],
  int32: [Int32Array, nn.TENSOR_INT32, nn.TENSOR_INT32],
  int64: [BigInt64Array, nn.TENSOR_INT64, nn.TENSOR_INT64],
};

/** Lists of scales and zero points run along the first dimension. */
function encode({ shape, values }, { type, scale, zero_point: zeroPoint } = { type: 'float32' }) {
  const [ArrayClass, perTensor, perChannel] = FORMATS[type];
  const hasChannels = Array.isArray(scale);
  const at = (parameter, index) =>
    Array.isArray(parameter)
      ? parameter[Math.floor((index * shape[0]) / values.length)]
      : parameter;
  const toElement = type === 'int64' ? BigInt : Number;
  const quantize = (value, i) => toElement(Math.round(value / at(scale, i)) + at(zeroPoint, i));
  return {
    type: hasChannels
      ? { type: perChannel, dimensions: shape }
      : { type: perTensor, dimensions: shape, scale, zeroPoint },
    data: ArrayClass.from(scale ? values.map(quantize) : values),
  };
}

async function check({ input, filter, bias, output, padding, stride, quantization: formats = {} }) {
  const graph = await Builder.create();
  graph.model.allowExtensions();
  const source = encode(input, formats.input);
  const weights = encode(filter, formats.filter);
  const expected = encode(output, formats.output);
  const operands = [graph.operand(source.type), graph.operand(weights.type, weights.data)];

  const filterScale = formats.filter?.scale;
  if (Array.isArray(filterScale)) {
    const channels = { channelDim: 0, scales: filterScale, zeroPoints: formats.filter.zero_point };
    graph.model.setOperandSymmPerChannelQuantParams(operands[1], channels);
  }
  const times = (scale) => scale * formats.input.scale;
  const biasFormat = formats.bias && {
    type: formats.bias,
    scale: Array.isArray(filterScale) ? filterScale.map(times) : times(filterScale),
    zero_point: 0,
  };
  const offsets = encode({ shape: [filter.shape[0]], values: bias ?? [] }, biasFormat);
  operands.push(
    graph.operand(offsets.type, bias && offsets.data),
    graph.ints([4], output.shape),
    graph.int(nn[`PADDING_${padding.toUpperCase()}`]),
    graph.int(stride),
    graph.int(stride),
    graph.int(nn.FUSED_NONE),
    graph.bool(false),
  );
  const result = graph.operation(nn.TRANSPOSE_CONV_2D, operands, expected.type);
  const model = await graph.finish([operands[0]], [result]);

  const room = new expected.data.constructor(expected.data.length);
  const { scale = 1, zero_point: zeroPoint = 0 } = formats.output ?? {};
  const elements = await evaluate(model, [source.data], room);
  assert.deepEqual(
    elements.map((element) => (element - zeroPoint) * scale),
    output.values,
  );
}

describe('transposed convolution beyond NNAPI', () => {
  const example = {
    padding: 'same',
    stride: 2,
    input: { shape: [1, 1, 1, 1], values: [2] },
    filter: { shape: [2, 2, 2, 1], values: [1, 2, 3, 4, -2, -4, -6, -8] },
    bias: [10, 20],
    output: { shape: [1, 2, 2, 2], values: [12, 16, 14, 12, 16, 8, 18, 4] },
  };
  const quantized = (type, bias, zeroPoints) => ({
    input: { type, scale: 0.5, zero_point: 0 },
    filter: { type, scale: [0.25, 0.5], zero_point: zeroPoints },
    bias,
    output: { type, scale: 2, zero_point: 0 },
  });

  it('needs no bias', () => {
    const output = { ...example.output, values: [2, -4, 4, -8, 6, -12, 8, -16] };
    return check({ ...example, bias: null, output });
  });
  it('takes a zero point for each channel', () =>
    check({ ...example, quantization: quantized('uint8', 'int32', [3, 200]) }));
  it('takes 16 bits with a 64-bit bias', () =>
    check({ ...example, quantization: quantized('int16', 'int64', [0, 0]) }));
});

describeShared('the required transposed convolutions', 'cases/transpose_conv.json', (file) => {
  for (const example of require(file)) it(`${example.name} is exact`, () => check(example));
});
