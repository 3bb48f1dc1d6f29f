'use strict';

const assert = require('node:assert/strict');
const vm = require('node:vm');

const nnapid = require('nnapid');

const { temporaryFolder } = require('./support/daemon');
const graphs = require('./support/graphs');

const { Builder, compile, counter, doubler, endlessExecution, evaluate, float32, nn, prepare } =
  graphs;

const badData = (message) => ({ name: 'NnapidError', code: 'BAD_DATA', message });
const badState = (message) => ({ name: 'NnapidError', code: 'BAD_STATE', message });

describe('the context', () => {
  it('is shared, and carries every type and operation of the library', () => {
    assert.equal(nnapid.getNeuralNetworkContext(), nn);
    const { types, operations } = nnapid.capabilities();
    for (const name of Object.keys({ ...types, ...operations })) {
      assert.ok(Number.isInteger(nn[name]), name);
    }
    const { REVERSE, TENSOR_INT64, FUSED_RELU6, PRIORITY_HIGH, DEAD_OBJECT } = nn;
    assert.deepEqual(
      [REVERSE, TENSOR_INT64, FUSED_RELU6, PRIORITY_HIGH, DEAD_OBJECT],
      [105, 0x4e4e0000, 3, 110, 14],
    );
  });

  it('compiles for either device', async () => {
    const devices = nn.getDevices();
    assert.deepEqual(devices.map(({ name }) => name).sort(), ['nnapi-reference', 'nnapid-cpu']);
    const model = await doubler();
    for (const device of devices) {
      assert.deepEqual(await model.getSupportedOperationsForDevices([device]), [true]);
      const compilation = await model.createCompilation({ devices: [device] });
      await compilation.finish();
      const output = new Float32Array(2);
      await (await prepare(compilation, [Float32Array.of(1, 2)], [output])).startCompute();
      assert.deepEqual([...output], [2, 4]);
    }
    await assert.rejects(model.createCompilation({ devices: [{ name: 'gpu' }] }), badData(/gpu/));
  });

  it('says where work runs', async () => {
    const expected = process.env.NNAPID_ADDRESS === 'embedded' ? 'embedded' : 'daemon';
    assert.equal((await nnapid.status()).mode, expected);
  });
});

describe('a model', () => {
  it('throws at once on a wrong argument, and stays usable', async () => {
    const graph = await Builder.create();
    const { model } = graph;
    const [input, output] = [graph.operand(float32(2)), graph.operand(float32(2))];
    const fuse = graph.int(nn.FUSED_NONE);
    for (const [call, message] of [
      [() => model.addOperand(), /operand type must be an object/],
      [() => model.addOperand({ type: 99 }), /99 is not an operand type/],
      [() => model.addOperand(float32(-1)), /dimensions must be an integer/],
      [() => model.addOperand(float32(1.5)), /dimensions must be an integer/],
      [() => model.addOperand({ type: nn.TENSOR_QUANT8_ASYMM, dimensions: [1] }), /scale/],
      [() => model.setOperandValue(9, Float32Array.of(1)), /no operand 9/],
      [() => model.setOperandValue(input, Int32Array.of(1, 2)), /Float32Array, not Int32Array/],
      [() => model.setOperandValue(input, [1, 2]), /needs a Float32Array/],
      [() => model.setOperandValue(input), /not undefined/],
      [() => model.setOperandValue(input, Float32Array.of(1)), /needs 2 elements, not 1/],
      [() => model.addOperation(nn.ADD, [input, input], [output]), /ADD/],
      [() => model.addOperation(nn.ADD, [input, fuse, fuse], [output]), /ADD/],
      [() => model.addOperation(nn.NO_SUCH, [input], [output]), /operation code/],
      [() => model.identifyInputsAndOutputs(input, [output]), /must be an array/],
    ]) {
      assert.throws(call, badData(message));
    }
    model.addOperation(nn.ADD, [input, input, fuse], [output]);
    await graph.finish([input], [output]);
    assert.deepEqual(await evaluate(model, [Float32Array.of(1, 2)], new Float32Array(2)), [2, 4]);
  });

  it('goes through its stages in order', async () => {
    const graph = await Builder.create();
    const { model } = graph;
    const input = graph.operand(float32(1));
    model.identifyInputsAndOutputs([input], [graph.operation(nn.NEG, [input], float32(1))]);
    await assert.rejects(model.createCompilation(), badState(/not finished/));
    const finishing = model.finish();
    assert.throws(() => graph.int(0), badState(/being finished/));
    assert.equal(await finishing, 0);
    await assert.rejects(model.finish(), badState(/already finished/));
    assert.throws(() => graph.int(0), badState(/already finished/));

    const compilation = await model.createCompilation();
    await assert.rejects(compilation.createExecution(), badState(/not finished/));
    assert.throws(() => compilation.setPreference(7), { code: 'BAD_DATA' });
    assert.equal(await compilation.finish(), 0);
    await assert.rejects(compilation.finish(), badState(/already finished/));
    assert.throws(() => compilation.setPreference(0), badState(/already finished/));
  });

  it('copies constants of any size, keeps the last, and takes operations in any order', async () => {
    for (const size of [2, 1000]) {
      const graph = await Builder.create();
      const [input, addend, sum] = [0, 1, 2].map(() => graph.operand(float32(size)));
      const output = graph.operation(nn.NEG, [sum], float32(size));
      graph.model.addOperation(nn.ADD, [input, addend, graph.int(0)], [sum]);
      const values = new Float32Array(size + 3).subarray(3);
      graph.model.setOperandValue(addend, values.fill(1));
      graph.model.setOperandValue(addend, values.fill(2));
      values.fill(3);
      await graph.finish([input], [output]);
      const result = await evaluate(graph.model, [values], new Float32Array(size));
      assert.deepEqual(result, Array(size).fill(-5));
    }
  });

  it('carries each element type in its own class of array', async () => {
    for (const [type, quantization, values] of [
      [nn.TENSOR_FLOAT16, {}, Uint16Array.of(0x3c00, 0x8001)],
      [nn.TENSOR_FLOAT16, {}, (globalThis.Float16Array ?? Uint16Array).of(1, 2)],
      [nn.TENSOR_INT32, {}, Int32Array.of(-(2 ** 31), 7)],
      [nn.TENSOR_QUANT8_ASYMM, { scale: 1 }, Uint8ClampedArray.of(255, 7)],
      [nn.TENSOR_QUANT8_ASYMM_SIGNED, { scale: 1 }, Int8Array.of(-128, 7)],
    ]) {
      const graph = await Builder.create();
      const operand = { type, dimensions: [2], ...quantization };
      const input = graph.operand(operand);
      const output = graph.operation(nn.REVERSE, [input, graph.ints([1], [0])], operand);
      const model = await graph.finish([input], [output]);
      const result = await evaluate(model, [values], new values.constructor(2));
      assert.deepEqual(result, [values[1], values[0]]);
    }
  });

  it('runs referenced models that have been released', async () => {
    const inputs = [Float32Array.of(10), Float32Array.of(3)];
    assert.deepEqual(await evaluate(await counter(), inputs, new Float32Array(1)), [12]);
  });
});

describe('a compilation', () => {
  /** 1 + 2^-9 and 1 + 2^-12, which FP16 tells apart from 1 once and BF16 never. */
  async function identityLayer(precision) {
    const graph = await Builder.create();
    const input = graph.operand(float32(1, 2));
    const operands = [input, graph.floats([2, 2], [1, 0, 0, 1]), graph.floats([2], [0, 0])];
    const output = graph.operation(nn.FULLY_CONNECTED, [...operands, graph.int(0)], float32(1, 2));
    const model = await graph.finish([input], [output]);
    const values = Float32Array.of(1 + 2 ** -9, 1 + 2 ** -12);
    return evaluate(model, [values], new Float32Array(2), (each) => each.setPrecision(precision));
  }

  it('computes in the precision asked for', async () => {
    assert.deepEqual(await identityLayer('fp32'), [1 + 2 ** -9, 1 + 2 ** -12]);
    assert.deepEqual(await identityLayer('fp16'), [1 + 2 ** -9, 1]);
    assert.deepEqual(await identityLayer('bf16'), [1, 1]);
    await assert.rejects(identityLayer('int4'), badData(/one of 'fp32', 'fp16', 'bf16'/));
  });

  it('takes every setting, and describes its steps', async () => {
    const compilation = await compile(await doubler(), (each) => {
      each.setPreference(nn.PREFER_SUSTAINED_SPEED);
      each.setPriority(nn.PRIORITY_HIGH);
      each.setTimeout(20000);
      each.setThreads(1);
      assert.throws(() => each.setCaching('.', new Uint8Array(3)), badData(/32 elements/));
      each.setCaching(temporaryFolder());
    });
    const { steps } = await compilation.describe();
    assert.deepEqual(
      steps.map(({ operation }) => operation),
      ['ADD'],
    );
  });
});

describe('an execution', () => {
  let compilation;
  before(async () => (compilation = await compile(await doubler())));
  after(() => compilation.release());

  it('reads its views at each start, and honours their offsets', async () => {
    const memory = Float32Array.of(9, 1, 2, 9, 0, 0, 9);
    const execution = await prepare(compilation, [memory.subarray(1, 3)], [memory.subarray(4, 6)]);
    assert.equal(await execution.startCompute(), 0);
    assert.deepEqual([...memory], [9, 1, 2, 9, 2, 4, 9]);
    memory[1] = 5;
    const second = execution.startCompute();
    memory[1] = 6;
    await second;
    assert.deepEqual([...memory], [9, 6, 2, 9, 10, 4, 9]);
  });

  it('takes shared memory, arrays of another realm, and one view as input and output', async () => {
    const shared = new Float32Array(new SharedArrayBuffer(8));
    for (const view of [shared, vm.runInNewContext('new Float32Array(2)')]) {
      view.set([1, 2]);
      await (await prepare(compilation, [view], [view])).startCompute();
      assert.deepEqual([...view], [2, 4]);
    }
  });

  it('refuses wrong views, missing ones and overlapping starts', async () => {
    const execution = await compilation.createExecution();
    const view = new Float32Array(2);
    assert.throws(() => execution.setInput(1, view), badData(/no input 1/));
    assert.throws(() => execution.setInput(0, new Float32Array(3)), badData(/2 elements, not 3/));
    assert.throws(() => execution.setOutput(0, new Uint8Array(8)), badData(/Float32Array/));
    assert.throws(() => execution.setInput(0, view, [1, 2]), badData(/does not fit/));
    assert.throws(() => execution.getOutputOperandDimensions(0), badState(/no result/));
    execution.setInput(0, view);
    await assert.rejects(execution.startCompute(), badData(/output 0 has not been set/));
    execution.setOutput(0, view);
    const first = execution.startCompute();
    await assert.rejects(execution.startCompute(), badState(/is computing/));
    assert.equal(await first, 0);
  });

  it('takes shapes at run time, and reports those of outputs that did not fit', async () => {
    const execution = await (await compile(await doubler(0))).createExecution();
    execution.setInput(0, Float32Array.of(1, 2, 3), [3]);
    execution.setOutput(0, new Float32Array(2));
    await assert.rejects(execution.startCompute(), { code: 'OUTPUT_INSUFFICIENT_SIZE' });
    assert.deepEqual(execution.getOutputOperandDimensions(0), [3]);
    const output = new Float32Array(4).fill(9);
    execution.setOutput(0, output);
    await execution.startCompute();
    assert.deepEqual([...output], [2, 4, 6, 9]);
  });

  it('omits optional inputs and discards outputs', async () => {
    const graph = await Builder.create();
    const input = graph.operand(float32(2, 2));
    const order = graph.operand({ type: nn.TENSOR_INT32, dimensions: [2] });
    const outputs = [
      graph.operation(nn.NEG, [input], float32(2, 2)),
      graph.operation(nn.TRANSPOSE, [input, order], float32(2, 2)),
    ];
    const transposer = await compile(await graph.finish([input, order], outputs));
    const view = Float32Array.of(1, 2, 3, 4);
    await (await prepare(transposer, [view, null], [null, view])).startCompute();
    assert.deepEqual([...view], [1, 3, 2, 4]);
  });

  it('measures and profiles on request', async () => {
    const execution = await prepare(compilation, [new Float32Array(2)], [new Float32Array(2)]);
    await execution.startCompute();
    assert.equal(execution.getDuration(nn.DURATION_IN_DRIVER), null);
    assert.throws(() => execution.getProfile(), badState(/setProfiling/));
    execution.setMeasureTiming(true);
    execution.setProfiling(true);
    await execution.startCompute();
    assert.ok(execution.getDuration(nn.DURATION_IN_DRIVER) > 0);
    assert.equal(execution.getProfile().steps[0].operation, 'ADD');
  });

  it('gives each of many at once its own answer, with and without a burst', async () => {
    const burst = await compilation.createBurst();
    for (const options of [{}, { burst }]) {
      const views = Array.from({ length: 100 }, (_, i) => Float32Array.of(i, 1));
      const executions = await Promise.all(views.map((v) => prepare(compilation, [v], [v])));
      await Promise.all(executions.map((execution) => execution.startCompute(options)));
      views.forEach((view, i) => assert.deepEqual([...view], [2 * i, 2]));
    }
    burst.release();
    const late = await compilation.createExecution();
    await assert.rejects(late.startCompute({ burst }), badState(/burst has been released/));
  });

  it('ends at its timeout or its loop timeout', async () => {
    const looping = await compile(await counter());
    for (const setter of ['setTimeout', 'setLoopTimeout']) {
      const execution = await endlessExecution(looping);
      execution[setter](5);
      await assert.rejects(execution.startCompute(), { code: /^MISSED_DEADLINE_/ });
    }
  });

  it('stops when aborted, and can then run again', async () => {
    const looping = await compile(await counter());
    const burst = await looping.createBurst();
    const execution = await endlessExecution(looping);
    await assert.rejects(execution.startCompute({ burst, signal: AbortSignal.timeout(20) }), {
      name: 'TimeoutError',
    });
    // The burst takes one execution at a time, so this would time out behind a loop that went on.
    const output = new Float32Array(1);
    execution.setInput(1, Float32Array.of(4));
    execution.setOutput(0, output);
    await execution.startCompute({ burst, signal: AbortSignal.timeout(10000) });
    assert.equal(output[0], 4);
  });
});
