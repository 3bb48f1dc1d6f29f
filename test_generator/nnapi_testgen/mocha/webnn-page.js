// Runs the generated WebNN tests in a page. It stands in for the little of Mocha and Chai that they
// use, so that the folder works as it is, with no packages, server or network.
'use strict';

(function (/** @type {any} */ page) {
  if (!page.document) return;

  const TIME_LIMIT = 60000;
  const SKIPPED = Symbol('skipped');
  /** @type {{title: string, body?: Function}[]} */
  const tests = [];
  const counts = { passed: 0, failed: 0, skipped: 0 };
  /** @type {Map<string, number>} */
  const skips = new Map();

  /** @type {(isTrue: boolean, message: string) => void} */
  const check = (isTrue, message) => {
    if (!isTrue) throw new Error(message);
  };
  page.chai = { assert: Object.assign(check, { fail: check.bind(null, false) }) };
  page.describe = (/** @type {string} */ _, /** @type {Function} */ body) =>
    body.call({ timeout() {} });
  page.it = (/** @type {string} */ title, /** @type {Function} */ body) =>
    tests.push({ title, body });
  page.it.skip = (/** @type {string} */ title) => tests.push({ title });

  /** @type {(id: string, text: string) => void} */
  const addItem = (id, text) => {
    const item = page.document.createElement('li');
    page.document.getElementById(id).appendChild(item).textContent = text;
  };

  /** @param {string} text */
  function fail(text) {
    counts.failed++;
    addItem('failures', text);
  }

  /** @param {string} text */
  const show = (text) => (page.document.getElementById('verdict').textContent = text);
  const tally = () =>
    Object.entries(counts)
      .map(([what, count]) => `${count} ${what}`)
      .join(', ');

  /** @type {(verdict: string, text: string) => void} */
  const finish = (verdict, text) => {
    for (const [reason, count] of skips) addItem('skips', `${count} skipped: ${reason}`);
    page.document.title = show(text);
    page.document.body.dataset.verdict = verdict;
    console.log(`nnapi-testgen: ${text}`);
  };

  /** @param {{title: string, body?: Function}} test */
  async function run(test) {
    const skip = () => {
      throw SKIPPED;
    };
    let timer;
    try {
      await Promise.race([
        test.body ? test.body.call({ test, skip }) : skip(),
        new Promise((_, reject) => (timer = setTimeout(reject, TIME_LIMIT, 'it took too long'))),
      ]);
      counts.passed++;
    } catch (error) {
      if (error !== SKIPPED) return fail(`${test.title}: ${error}`);
      const reason = test.title.replace(/^.*\[skipped: (.*)\]$/s, '$1');
      skips.set(reason, (skips.get(reason) ?? 0) + 1);
      counts.skipped++;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Gives the reason, or undefined if there is a WebNN. */
  async function whyNoWebnn() {
    if (!page.navigator.ml) return 'there is no navigator.ml';
    try {
      (await page.navigator.ml.createContext()).destroy();
    } catch (error) {
      return `createContext failed with ${error}`;
    }
  }

  // A script that is missing reports to its element, and one that is broken to the page.
  const onError = (/** @type {any} */ event) =>
    fail(`${event.target.src ?? event.filename} did not load. ${event.message ?? ''}`);
  page.addEventListener('error', onError, true);

  page.addEventListener('load', async () => {
    if (counts.failed) return finish('failed', `${counts.failed} of the files did not load.`);
    const reason = await whyNoWebnn();
    if (reason) {
      return finish(
        'no-webnn',
        `This browser has no WebNN: ${reason}. ${tests.length} tests loaded, and none ran.`,
      );
    }
    for (const test of tests) {
      await run(test);
      show(`Running ${tests.length} tests: ${tally()}`);
    }
    finish(counts.failed ? 'failed' : counts.passed ? 'passed' : 'none-ran', `${tally()}.`);
  });
})(globalThis);
