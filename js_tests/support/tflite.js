// Writes small .tflite files.
'use strict';

const { Builder } = require('flatbuffers');

const TYPES = { float32: 0, float16: 1, int32: 2, uint8: 3, int64: 4, bool: 6, int8: 9 };
const OPERATORS = {
  ADD: 0,
  CONCATENATION: 2,
  FULLY_CONNECTED: 9,
  MUL: 18,
  RNN: 24,
  SOFTMAX: 25,
  GATHER: 36,
  SUB: 41,
  FILL: 94,
  WHERE: 109,
  DYNAMIC_UPDATE_SLICE: 151,
};
const OPTIONS = { SOFTMAX: 9, RNN: 7 };

function writeMetadata({ name, format }) {
  const builder = new Builder();
  const text = builder.createString(name);
  builder.startObject(1);
  builder.addFieldOffset(0, text, 0);
  builder.finish(builder.endObject(), format);
  return builder.asUint8Array().slice();
}

/**
 * Each graph is {tensors, operators, inputs, outputs}, and with a `name` is also a signature.
 * The first may have `metadata`: {name, format}.
 * tensors: [{name, alias, type, shape, signature, scale, zeroPoint, data, isVariable}]
 * operators: [[name, inputs, outputs]]
 */
function writeTflite(...graphs) {
  const builder = new Builder();
  const vector = (size, add) => (items) => {
    builder.startVector(size, items.length, Math.max(size, 4));
    for (const item of [...items].reverse()) builder[add](item);
    return builder.endVector();
  };
  const [bytes, ints, longs] = [vector(1, 'addInt8'), vector(4, 'addInt32'), vector(8, 'addInt64')];
  const [floats, tables] = [vector(4, 'addFloat32'), vector(4, 'addOffset')];
  /** fields: {slot: [kind, value]} */
  const table = (fields) => {
    builder.startObject(8);
    for (const [slot, [kind, value]] of Object.entries(fields)) {
      builder[`addField${kind}`](Number(slot), value, 0);
    }
    return builder.endObject();
  };
  const child = (offset) => ['Offset', offset];

  const allTensors = [...new Set(graphs.flatMap(({ tensors }) => tensors))];
  const { metadata } = graphs[0];
  const described = metadata && writeMetadata(metadata);
  const buffers = [undefined, ...allTensors.map(({ data }) => data), described].map((data) =>
    table(data ? { 0: child(bytes(new Uint8Array(data.buffer))) } : {}),
  );
  const quantization = ({ scale, zeroPoint }) =>
    scale ? table({ 2: child(floats([scale])), 3: child(longs([BigInt(zeroPoint)])) }) : 0;
  const tensorTable = (tensor) =>
    table({
      0: child(ints(tensor.shape)),
      1: ['Int8', TYPES[tensor.type ?? 'float32']],
      2: ['Int32', allTensors.indexOf(tensor) + 1],
      3: child(builder.createString(tensor.name ?? '')),
      4: child(quantization(tensor)),
      5: ['Int8', Number(tensor.isVariable ?? false)],
      7: child(tensor.signature ? ints(tensor.signature) : 0),
    });
  const operatorTable = ([name, reads, writes]) =>
    table({
      0: ['Int32', Object.keys(OPERATORS).indexOf(name)],
      1: child(ints(reads)),
      2: child(ints(writes)),
      3: ['Int8', OPTIONS[name] ?? 0],
      4: child(OPTIONS[name] ? table(name === 'SOFTMAX' ? { 0: ['Float32', 1] } : {}) : 0),
    });
  const subgraphs = graphs.map(({ tensors, operators, inputs, outputs }) =>
    table({
      0: child(tables(tensors.map(tensorTable))),
      1: child(ints(inputs)),
      2: child(ints(outputs)),
      3: child(tables(operators.map(operatorTable))),
    }),
  );
  const signatures = graphs.flatMap(({ name, tensors, inputs, outputs }, index) => {
    if (!name) return [];
    const port = (i) => table({ 0: child(builder.createString(tensors[i].alias)), 1: ['Int32', i] });
    return table({
      0: child(tables(inputs.map(port))),
      1: child(tables(outputs.map(port))),
      2: child(builder.createString(name)),
      4: ['Int32', index],
    });
  });
  const codes = Object.values(OPERATORS).map((code) => table({ 0: ['Int8', Math.min(code, 127)], 3: ['Int32', code] }));
  const entry = { 0: child(builder.createString('TFLITE_METADATA')), 1: ['Int32', buffers.length - 1] };
  const model = table({
    0: ['Int32', 3],
    1: child(tables(codes)),
    2: child(tables(subgraphs)),
    4: child(tables(buffers)),
    6: child(tables(metadata ? [table(entry)] : [])),
    7: child(tables(signatures)),
  });
  builder.finish(model, 'TFL3');
  return builder.asUint8Array();
}

/** Outputs a + b and a - b. */
const sumAndDifference = (names = ['a', 'b', 'sum', 'difference'], type = {}) =>
  writeTflite({
    tensors: names.map((name) => ({ name, shape: [1, 2], ...type })),
    operators: [
      ['ADD', [0, 1], [2]],
      ['SUB', [0, 1], [3]],
    ],
    inputs: [0, 1],
    outputs: [2, 3],
  });

/** Outputs the sum of its inputs so far. */
const accumulator = () =>
  writeTflite({
    tensors: [
      { name: 'x', shape: [1, 1] },
      { shape: [1, 1], data: Float32Array.of(1) },
      { shape: [1, 1], data: Float32Array.of(1) },
      { shape: [1], data: Float32Array.of(0) },
      { shape: [1, 1], isVariable: true },
      { name: 'total', shape: [1, 1] },
    ],
    operators: [['RNN', [0, 1, 2, 3, 4], [5]]],
    inputs: [0],
    outputs: [5],
  });

/**
 * `write` puts a value into a cache, and then reads the place `pick`. `fill` writes two values, `peek`
 * only reads the cache, and `replace` only writes it.
 */
function notebook(capacity = 4) {
  const shapes = { cache: capacity, next: capacity, value: 1, values: 2, picked: 1, at: 1, pick: 1 };
  const [cache, next, value, values, picked, at, pick] = Object.keys(shapes).map((_, i) => i);
  const tensors = Object.entries(shapes).map(([name, size], index) => ({
    name: `tensor_${name}`,
    alias: index <= next ? 'kv_cache' : name,
    shape: [size],
    type: index < at ? 'float32' : 'int32',
  }));
  const update = (news) => ['DYNAMIC_UPDATE_SLICE', [cache, news, at], [next]];
  const gather = (from) => ['GATHER', [from, pick], [picked]];
  const signature = (name, operators, inputs, outputs) => ({ name, tensors, operators, inputs, outputs });
  return writeTflite(
    signature('write', [update(value), gather(next)], [value, cache, at, pick], [next, picked]),
    signature('fill', [update(values)], [cache, values, at], [next]),
    signature('peek', [gather(cache)], [cache, pick], [picked]),
    signature('replace', [['CONCATENATION', [values, values], [next]]], [values], [next]),
  );
}

module.exports = { notebook, accumulator, sumAndDifference, writeTflite };
