'use strict';

const assert = require('node:assert/strict');
const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');

const sharp = require('sharp');

const { root, runNode, runProgram } = require('./support/child');
const { temporaryFolder } = require('./support/daemon');
const { writeOnnx } = require('./support/onnx');
const { writeTflite } = require('./support/tflite');

const PORTRAIT = '/usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg';

const plain = (background) => sharp({ create: { width: 9, height: 5, channels: 3, background } });

/** A language model in which each word of the chain calls for the next. */
function chainOf(words, chain) {
  const next = (word) => chain[chain.indexOf(word) + 1];
  const table = words.flatMap((word) => words.map((other) => Number(other === next(word))));
  const row = { type: 'int64', shape: [1, 1], signature: [1, -1] };
  return writeTflite({
    tensors: [
      { name: 'input_ids', ...row },
      { name: 'attention_mask', ...row },
      { name: 'past_key_values.0', shape: [1] },
      { shape: [words.length, words.length], data: Float32Array.from(table) },
      { name: 'logits', shape: [1, 1, words.length], signature: [1, -1, words.length] },
      { name: 'present.0', shape: [1] },
    ],
    operators: [
      ['GATHER', [3, 0], [4]],
      ['ADD', [2, 2], [5]],
    ],
    inputs: [0, 1, 2],
    outputs: [4, 5],
  });
}

describe('the examples @once', () => {
  const truthTable = '0 xor 0 = 0\n0 xor 1 = 1\n1 xor 0 = 1\n1 xor 1 = 0';
  const folder = temporaryFolder();
  const inFolder = (name) => path.join(folder, name);

  it('xor.c prints the truth table', async () => {
    assert.equal(await runProgram('build/examples/xor', []), truthTable);
  });

  it('chat.js streams a reply to each line', async () => {
    // In this vocabulary of bytes, a line feed is Ċ, a space is Ġ, and é is Ã and ©.
    const markers = ['<|im_start|>', '<|im_end|>'];
    const letters = Array.from({ length: 94 }, (_, i) => String.fromCharCode(33 + i));
    const words = [...markers, 'Ċ', 'Ġ', 'Ã', '©', ...letters];
    const bytes = { type: 'ByteLevel', add_prefix_space: false };
    const tokenizer = {
      added_tokens: markers.map((content, id) => ({ id, content, special: true })),
      model: { type: 'BPE', vocab: Object.fromEntries(words.map((w, i) => [w, i])), merges: [] },
      normalizer: null,
      pre_tokenizer: bytes,
      post_processor: null,
      decoder: bytes,
    };
    fs.writeFileSync(inFolder('tokenizer.json'), JSON.stringify(tokenizer));
    fs.writeFileSync(inFolder('tokenizer_config.json'), '{}');
    fs.writeFileSync(inFolder('chain.tflite'), chainOf(words, ['Ċ', 'o', 'l', 'Ã', '©', markers[1]]));
    const args = ['examples/chat.js', inFolder('chain.tflite')];
    const input = `Hello\r\n\n${'and again '.repeat(20)}\n`;
    assert.equal(execFileSync(process.execPath, args, { cwd: root, input, encoding: 'utf8' }), 'olé\nolé\n');
  });

  it('xor.mjs prints the truth table', async () => {
    assert.equal(await runNode('examples/xor.mjs'), truthTable);
  });

  it('detect_face.js boxes the face in a grey photograph stored on its side', async () => {
    const sideways = sharp(PORTRAIT).rotate(270).toColourspace('b-w');
    await sideways.withMetadata({ orientation: 6 }).toFile(inFolder('côté.JPG'));
    const text = await runNode(
      'examples/detect_face.js',
      inFolder('côté.JPG'),
      inFolder('box.png'),
    );
    const [width, height, left, top] = /(\d+) x (\d+) at \((\d+), (\d+)\)/
      .exec(text)
      .slice(1)
      .map(Number);
    const nose = { x: 265, y: 220 };
    assert.ok(Math.hypot(left + width / 2 - nose.x, top + height / 2 - nose.y) < 30, text);
    assert.ok(width > 140 && width < 260, text);
    const corner = sharp(inFolder('box.png')).extract({ left, top, width: 1, height: 1 });
    assert.deepEqual([...(await corner.removeAlpha().raw().toBuffer())], [0, 255, 0]);
  });

  it('detect_face.js finds no face in a blank picture', async () => {
    await plain('white').toFile(inFolder('blank.png'));
    const text = await runNode(
      'examples/detect_face.js',
      inFolder('blank.png'),
      inFolder('none.png'),
    );
    assert.match(text, /no face found/);
  });

  it('classify_server.js names pictures, and refuses anything else', async () => {
    const colourOfOnePixel = writeTflite({
      tensors: [{ shape: [1, 1, 1, 3] }, { shape: [1, 1, 1, 3] }],
      operators: [['ADD', [0, 0], [1]]],
      inputs: [0],
      outputs: [1],
    });
    fs.writeFileSync(inFolder('colour.tflite'), colourOfOnePixel);
    fs.writeFileSync(inFolder('labels.txt'), '\ufeffred\r\ngreen\r\nblue\r\n');
    const args = [
      'examples/classify_server.js',
      inFolder('colour.tflite'),
      inFolder('labels.txt'),
      0,
    ];
    fs.writeFileSync(inFolder('short.txt'), 'green\nblue\n');
    const tooFew = runNode(...args.slice(0, 2), inFolder('short.txt'), '0');
    await assert.rejects(tooFew, /2 lines for 3 classes/);
    const server = spawn(process.execPath, args, {
      cwd: root,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    try {
      const [url] = /http\S+/.exec(await once(server.stdout, 'data'));
      const post = (body) => fetch(url, { method: 'POST', body });
      assert.equal((await post('not a picture')).status, 400);
      assert.equal((await fetch(url)).status, 405);
      for (const colour of ['red', 'green', 'blue']) {
        const [best] = await (await post(await plain(colour).png().toBuffer())).json();
        assert.equal(best.label, colour);
      }
      const transparent = sharp({
        create: { width: 9, height: 5, channels: 4, background: '#0000' },
      });
      const onWhite = await (await post(await transparent.png().toBuffer())).json();
      assert.deepEqual(
        onWhite.map(({ score }) => score),
        [2, 2, 2],
      );
    } finally {
      server.kill();
    }
  });

  it('semantic_search.js finds the paragraph that means the same', async () => {
    const meanings = { '[UNK]': [0, 0], '[CLS]': [0, 0], '[SEP]': [0, 0] };
    Object.assign(meanings, { cat: [1, 0], kitten: [4, 3], tax: [0, 1] });
    const vocab = Object.fromEntries(Object.keys(meanings).map((word, id) => [word, id]));
    const tokenizer = {
      added_tokens: [],
      normalizer: { type: 'BertNormalizer', lowercase: true },
      pre_tokenizer: { type: 'BertPreTokenizer' },
      post_processor: { type: 'BertProcessing', cls: ['[CLS]', 1], sep: ['[SEP]', 2] },
      decoder: null,
      model: { type: 'WordPiece', unk_token: '[UNK]', continuing_subword_prefix: '##', vocab },
    };
    const names = ['input_ids', 'attention_mask', 'token_type_ids'];
    const files = {
      'tokenizer.json': JSON.stringify(tokenizer),
      'tokenizer_config.json': '{}',
      'onnx/model.onnx': writeOnnx({
        inputs: names.map((name) => [name, 'INT64', [1, 'length']]),
        outputs: [['vectors', 'FLOAT']],
        weights: [['table', [6, 2], Object.values(meanings).flat()]],
        nodes: [['Gather', ['table', 'input_ids'], 'vectors']],
      }),
      'notes.txt': '\uFEFFPay the tax.\r\n\r\nFeed the\r\nKitten.\r\n',
    };
    fs.mkdirSync(inFolder('onnx'));
    for (const [name, contents] of Object.entries(files)) fs.writeFileSync(inFolder(name), contents);
    const notes = inFolder('notes.txt');
    assert.equal(
      await runNode('examples/semantic_search.js', '--model', folder, 'my cat', notes),
      `0.80  ${notes}:3  Feed the Kitten.\n0.00  ${notes}:1  Pay the tax.`,
    );
  });
});
