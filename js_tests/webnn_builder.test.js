'use strict';

const assert = require('node:assert/strict');

const { graphs } = require('../bindings/node/lib/webnn/graph');
const { MLGraphBuilder, compute, float32, ml } = require('./support/webnn');

const int32 = (...shape) => ({ dataType: 'int32', shape });
const ones = (count) => Array(count).fill(1);

describe("WebNN's builder @once", () => {
  let context;
  before(async () => (context = await ml.createContext()));
  after(() => context.destroy());

  /** Descriptors among the arguments become inputs. */
  function call(method, ...given) {
    const builder = new MLGraphBuilder(context);
    let count = 0;
    const convert = (value) => {
      if (value.dataType) return builder.input(`${count++}`, value);
      if (Array.isArray(value)) return value.map(convert);
      if (typeof value !== 'object') return value;
      return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, convert(each)]));
    };
    return builder[method](...given.map(convert));
  }

  const [image, filter, matrix] = [float32(1, 2, 5, 5), float32(4, 2, 3, 3), float32(2, 3)];
  const gru = [float32(1, 1, 2), float32(1, 6, 2), float32(1, 6, 2)];
  const int8 = (...shape) => ({ dataType: 'int8', shape });
  const REFUSED = [
    ['add', matrix, int32(2, 3), {}],
    ['add', matrix, float32(2), {}],
    ['add', float32(65536, 1), float32(65536), {}],
    ['argMax', matrix, 2, {}],
    ['argMax', matrix, 0, { outputDataType: 'float32' }],
    ['averagePool2d', image, { windowDimensions: [6, 6] }],
    ['averagePool2d', image, { windowDimensions: [2, 2], strides: [2, 2], outputSizes: [2, 3] }],
    ['batchNormalization', matrix, float32(2), float32(3), {}],
    ['clamp', matrix, { minValue: 1, maxValue: 0 }],
    ['concat', [], 0, {}],
    ['concat', [matrix, float32(3, 2)], 0, {}],
    ['conv2d', image, filter, { groups: 0 }],
    ['conv2d', image, filter, { groups: 2 }],
    ['conv2d', image, filter, { padding: [1, 1] }],
    ['conv2d', image, filter, { strides: [0, 1] }],
    ['conv2d', image, filter, { dilations: [3, 1] }],
    ['conv2d', image, filter, { bias: float32(1) }],
    ['conv2d', image, filter, { filterLayout: 'iohw' }],
    ['convTranspose2d', image, filter, {}],
    ['convTranspose2d', image, float32(2, 1, 3, 3), { outputPadding: [1, 0] }],
    ['convTranspose2d', image, float32(2, 1, 3, 3), { outputSizes: [7, 8] }],
    ['convTranspose2d', image, float32(2, 1, 3, 3), { padding: [4, 3, 0, 0] }],
    ['dequantizeLinear', int8(4, 4), float32(1), int8(1), {}],
    ['dequantizeLinear', int8(4), float32(3), int8(3), {}],
    ['elu', matrix, { alpha: NaN }],
    ['expand', matrix, [2, 1], {}],
    ['gather', matrix, float32(1), {}],
    ['gather', matrix, int32(...ones(8)), {}],
    ['gatherElements', matrix, int32(2, 2), {}],
    ['gatherND', matrix, int32(3), {}],
    ['gemm', matrix, matrix, {}],
    ['gemm', matrix, matrix, { bTranspose: true, c: float32(3) }],
    ['gru', ...gru, 2, 2, {}],
    ['gru', ...gru, 1, 3, {}],
    ['gru', ...gru, 1, 2, { direction: 'both' }],
    ['gru', ...gru, 1, 2, { activations: ['relu'] }],
    ['gru', ...gru, 1, 2, { initialHiddenState: float32(1, 2, 2) }],
    ['layerNormalization', matrix, { axes: [1, 1] }],
    ['layerNormalization', matrix, { scale: float32(2) }],
    ['lstm', ...gru, 1, 2, {}],
    ['matmul', matrix, float32(3), {}],
    ['pad', matrix, [0], [0], {}],
    ['pad', matrix, [2, 0], [0, 0], { mode: 'reflection' }],
    ['reduceSum', matrix, { axes: [2] }],
    ['resample2d', image, { scales: [0.1, 1] }],
    ['resample2d', image, { axes: [2, 2] }],
    ['reshape', matrix, [5], {}],
    ['reshape', matrix, [-1], {}],
    ['scatterND', matrix, int32(1, 1), float32(3), {}],
    ['slice', matrix, [1, 0], [2, 1], {}],
    ['slice', matrix, [0, 0], [0, 1], {}],
    ['softmax', matrix, 2, {}],
    ['split', matrix, 2, { axis: 1 }],
    ['split', matrix, [1, 0, 1], {}],
    ['tile', matrix, [1, 0], {}],
    ['transpose', matrix, { permutation: [0, 0] }],
    ['where', int32(1), matrix, matrix, {}],
  ];

  it('refuses at once what the specification does, with the label', () => {
    for (const [method, ...given] of REFUSED) {
      const labelled = [...given.slice(0, -1), { ...given.at(-1), label: 'my\u202e_layer' }];
      assert.throws(
        () => call(method, ...labelled),
        { name: 'TypeError', message: new RegExp(`^${method} \\[my_layer\\]: `) },
        JSON.stringify([method, ...given]),
      );
    }
  });

  /** What follows the operands, for tensors of that rank whose sizes are all 1. */
  const OTHER_ARGUMENTS = {
    argMax: () => [0],
    argMin: () => [0],
    batchNormalization: () => [{ axis: 0 }],
    cast: () => ['int8'],
    concat: () => [0],
    cumulativeSum: () => [0],
    expand: (rank) => [Array(rank).fill(2)],
    pad: (rank) => [ones(rank), ones(rank), { value: 1 }],
    reshape: () => [[1]],
    slice: (rank) => [Array(rank).fill(0), ones(rank)],
    softmax: () => [0],
    split: () => [1],
    tile: (rank) => [ones(rank)],
  };
  const OPTIONS = ['bias', 'c'];

  function applyToOnes(builder, input, method, limits, dataType, rank) {
    const names = Object.keys(limits).filter((name) => !name.startsWith('output'));
    const leader = limits.trueValue ?? limits[names[0]];
    const operands = names
      .filter((name) => !OPTIONS.includes(name) && !(name === 'scale' && limits.bias))
      .map((name) => {
        const { dataTypes, rankRange } = limits[name];
        const isFree = `${dataTypes}` !== `${leader.dataTypes}`;
        const wanted = method === 'scatterND' && name === 'updates' ? rank - 1 : rank;
        const isList = name === 'indices' && !method.endsWith('Elements');
        const ownRank = isList ? 1 : Math.min(Math.max(wanted, rankRange.min), rankRange.max);
        return input({ dataType: isFree ? dataTypes[0] : dataType, shape: ones(ownRank) });
      });
    const first = method === 'concat' ? [operands] : operands;
    return [builder[method](...first, ...(OTHER_ARGUMENTS[method]?.(rank) ?? []))].flat()[0];
  }

  it('runs each type and rank that opSupportLimits() gives, and refuses other types', async () => {
    const all = context.opSupportLimits();
    const methods = Object.keys(MLGraphBuilder.prototype).filter(
      (name) => !['input', 'constant', 'build'].includes(name),
    );
    assert.equal(methods.length, 95);
    for (const method of methods.filter((name) => !/^(gru|lstm)/.test(name))) {
      const { dataTypes, rankRange } = all[method].trueValue ?? Object.values(all[method])[0];
      for (const dataType of all.input.dataTypes) {
        for (const rank of new Set(Object.values(rankRange))) {
          const running = compute(context, (builder, input) =>
            applyToOnes(builder, input, method, all[method], dataType, rank),
          );
          const what = `${method} on ${dataType} of rank ${rank}`;
          if (dataTypes.includes(dataType)) await assert.doesNotReject(running, what);
          else await assert.rejects(running, TypeError, what);
        }
      }
    }
  });

  it('leaves out what no output needs, and what it refused', async () => {
    const bytes = await compute(context, (builder, input) => {
      const x = input(float32(2, 1), Float32Array.of(1, -1));
      builder.relu(builder.input('spare', matrix));
      assert.throws(() => builder.gather(x, builder.input('deep', int32(...ones(8)))), TypeError);
      return builder.neg(x);
    });
    assert.deepEqual([...new Float32Array(bytes)], [-1, 1]);
  });

  it('copies a constant at the call, from a buffer, a number or a tensor', async () => {
    const data = Float32Array.of(1, 2);
    const tensor = await context.createConstantTensor(float32(2), data);
    data.set([10, 20]);
    const bytes = await compute(context, (builder) => {
      const sum = builder.add(builder.constant(tensor), builder.constant(float32(2), data));
      data.fill(0);
      return builder.mul(sum, builder.constant('float32', 2));
    });
    assert.deepEqual([...new Float32Array(bytes)], [22, 44]);
  });

  it('runs dequantize, conv2d, clamp and quantize as one 8-bit layer', async () => {
    const builder = new MLGraphBuilder(context);
    const factors = (dataType, Integers, scale, shape = ones(4)) => [
      builder.constant(float32(...shape), Float32Array.of(scale)),
      builder.constant({ dataType, shape }, new Integers(1)),
    ];
    const bytes = factors('int8', Int8Array, 0.5);
    const real = (stored, given = bytes) => builder.dequantizeLinear(stored, ...given);
    const weights = builder.constant(int8(8, 8, 1, 1), new Int8Array(64).fill(3));
    const sums = builder.constant(int32(8), new Int32Array(8).fill(5));
    const layer = builder.conv2d(real(builder.input('x', int8(1, 8, 4, 4))), real(weights), {
      bias: real(sums, factors('int32', Int32Array, 0.25, [1])),
    });
    const y = builder.quantizeLinear(builder.clamp(layer, { minValue: 0, maxValue: 6 }), ...bytes);
    const { steps } = await graphs.of(await builder.build({ y })).describe();
    assert.match(steps.find((step) => step.multiply_adds).kernel, /^q8_gemm/);
    assert.ok(!steps.some(({ type }) => type.includes('FLOAT')), JSON.stringify(steps));
  });

  it('takes a negative alpha for elu', async () => {
    const bytes = await compute(context, (builder, input) =>
      builder.elu(input(float32(2), Float32Array.of(-100, 3)), { alpha: -2 }),
    );
    assert.deepEqual([...new Float32Array(bytes)], [2, 3]);
  });

  it('finds the largest of 64-bit integers that a double cannot tell apart', async () => {
    const values = BigInt64Array.of(2n ** 62n, 2n ** 62n + 1n, -1n);
    const bytes = await compute(context, (builder, input) =>
      builder.maxPool2d(input({ dataType: 'int64', shape: [1, 1, 1, 3] }, values)),
    );
    assert.deepEqual([...new BigInt64Array(bytes)], [values[1]]);
  });

  it('gives uneven groups of convTranspose2d a shape, but does not build them', async () => {
    const builder = new MLGraphBuilder(context);
    const x = builder.input('x', float32(1, 1, 3, 3));
    const y = builder.convTranspose2d(x, x, { groups: 3 });
    assert.deepEqual(y.shape, [1, 3, 5, 5]);
    await assert.rejects(builder.build({ y }), { name: 'OperationError', message: /groups/ });
  });

  it('checks inputs, constants and outputs, and builds once', async () => {
    const builder = new MLGraphBuilder(context);
    const x = builder.input('x', matrix);
    const foreign = call('relu', matrix);
    for (const wrong of [
      () => builder.input('x', matrix),
      () => builder.input('', matrix),
      () => builder.input('empty', float32(0)),
      () => builder.input('large', float32(2 ** 30)),
      () => builder.constant(matrix, new Float32Array(5)),
      () => builder.constant(matrix, new Int32Array(6)),
      () => builder.add(x, foreign),
      () => builder.relu({ dataType: 'float32', shape: [1] }),
    ]) {
      assert.throws(wrong, TypeError, `${wrong}`);
    }
    const y = builder.relu(x);
    for (const outputs of [{}, { x }, { '': y }, { foreign }]) {
      await assert.rejects(builder.build(outputs), TypeError);
    }
    const building = builder.build({ y, again: y });
    assert.throws(() => builder.relu(x), { name: 'InvalidStateError' });
    await assert.rejects(builder.build({ y }), { name: 'InvalidStateError' });
    await building;
  });
});
