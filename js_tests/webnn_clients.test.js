'use strict';

const assert = require('node:assert/strict');

const { runNode } = require('./support/child');

describe("WebNN's clients", () => {
  it('get the same objects from import, require and the globals @once', async () => {
    const script = `
      import { createRequire } from 'node:module';
      import * as imported from 'nnapid/webnn';
      import 'nnapid/register';
      const required = Object.entries(createRequire(import.meta.url)('nnapid/webnn'));
      const same = ([name, it]) => imported[name] === it && (globalThis[name] ?? navigator[name]) === it;
      console.log(required.filter(same).map(([name]) => name).join());`;
    assert.equal(
      await runNode('--input-type=module', '-e', script),
      'ML,MLContext,MLGraph,MLGraphBuilder,MLOperand,MLTensor,ml',
    );
  });

  it('webnn.mjs moves a glider by two cells', async () => {
    const rows = ['......', '......', '...#..', '....#.', '..###.', '......'];
    assert.equal(await runNode('examples/webnn.mjs'), rows.join('\n'));
  });

  it("onnxruntime-web gets its own kernels' results from our engine @once", async () => {
    // Optimizing its WebAssembly would take V8 far longer than the test does.
    const printed = await runNode('--liftoff-only', 'js_tests/support/onnxruntime.js');
    const { own, ours, executions } = JSON.parse(printed);
    assert.equal(ours.length, 10);
    ours.forEach((value, i) => assert.ok(Math.abs(value - own[i]) < 1e-5, `${ours} for ${own}`));
    assert.deepEqual(executions, { own: 0, ours: 1 });
  });
});
