'use strict';

const assert = require('node:assert/strict');

const nnapid = require('nnapid');

const { runNode } = require('./support/child');

describe('the package @once', () => {
  it('gives the same objects to import and require', async () => {
    const imported = await import('nnapid');
    assert.equal(imported.default, nnapid);
    for (const [name, value] of Object.entries(nnapid)) assert.equal(imported[name], value, name);
  });

  it('adds to a navigator that exists', async () => {
    const script = `
      Object.defineProperty(globalThis, 'navigator', { get: ((it) => () => it)({ language: 'en' }) });
      require('nnapid/register');
      console.log(navigator.language, navigator.ml.getNeuralNetworkContext().MUL);`;
    assert.equal(await runNode('-e', script), 'en 18');
  });

  it('starts the commands, and passes on their exit status', async () => {
    for (const command of ['nnapi', 'nnapid']) {
      const launcher = require('../package.json').bin[command];
      assert.ok((await runNode(launcher, '--version')).includes(nnapid.version));
      await assert.rejects(runNode(launcher, '--no-such-flag'), { code: 2 });
    }
  });
});
