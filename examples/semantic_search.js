// Finds the paragraphs of some text files that are nearest in meaning to a question, with MiniLM.
//
//   node examples/semantic_search.js [--model NAME_OR_FOLDER] [--top N] QUESTION FILE...
//
// The first run downloads the model, 90 MB, from Hugging Face into ~/.cache/nnapid-examples.
'use strict';

const fs = require('node:fs/promises');
const { parseArgs } = require('node:util');

const nnapid = require('nnapid');

const { loadTokenizer, modelFile } = require('./hub');

const USAGE = 'usage: node semantic_search.js [--model NAME_OR_FOLDER] [--top N] QUESTION FILE...';
const MOST_TOKENS = 256;

/**
 * Unit vectors for a text: one for each stretch of as many tokens as the model was trained on.
 * @param {nnapid.LoadedModel} model
 * @param {import('@huggingface/tokenizers').Tokenizer} tokenizer
 * @param {string} text
 */
async function embed(model, tokenizer, text) {
  const [first, ...words] = tokenizer.encode(text).ids;
  const last = words.pop() ?? first;
  const vectors = [];
  do {
    const ids = [first, ...words.splice(0, MOST_TOKENS - 2), last];
    /** @param {number[]} numbers */
    const row = (numbers) => ({ data: BigInt64Array.from(numbers, BigInt), shape: [1, ids.length] });
    // Each run has the length of its own text: nothing is padded, and the model is loaded once.
    const [{ data }] = await model.run({
      input_ids: row(ids),
      attention_mask: row(ids.map(() => 1)),
      token_type_ids: row(ids.map(() => 0)),
    });
    const sums = new Float64Array(data.length / ids.length);
    for (let i = 0; i < data.length; i++) sums[i % sums.length] += Number(data[i]);
    const norm = Math.hypot(...sums);
    vectors.push(sums.map((sum) => sum / norm));
  } while (words.length > 0);
  return vectors;
}

/** @param {string} file */
async function readParagraphs(file) {
  const bytes = await fs.readFile(file);
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  let text;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file} is not UTF-8 text`);
  }
  let line = 1;
  return text
    .replace(/\r\n?/g, '\n')
    .split(/(\n\s*\n)/)
    .map((piece) => {
      const paragraph = { file, line, text: piece.replace(/[\s\p{Cc}]+/gu, ' ').trim() };
      line += piece.split('\n').length - 1;
      return paragraph;
    })
    .filter((paragraph) => paragraph.text);
}

async function main() {
  const { values, positionals } = parseArgs({
    options: { model: { type: 'string' }, top: { type: 'string' } },
    allowPositionals: true,
  });
  const { model: name = 'Xenova/all-MiniLM-L6-v2', top = '3' } = values;
  const [question, ...files] = positionals;
  if (files.length === 0 || !/^\d+$/.test(top)) throw new Error(USAGE);
  const paragraphs = [];
  for (const file of files) paragraphs.push(await readParagraphs(file));

  const tokenizer = await loadTokenizer(name);
  const model = await nnapid.load(await modelFile(name, 'onnx/model.onnx'));
  const [wanted] = await embed(model, tokenizer, question);
  const results = [];
  for (const paragraph of paragraphs.flat()) {
    const vectors = await embed(model, tokenizer, paragraph.text);
    const scores = vectors.map((vector) => vector.reduce((sum, x, i) => sum + x * wanted[i], 0));
    results.push({ ...paragraph, score: Math.max(...scores) });
  }
  model.release();

  results.sort((a, b) => b.score - a.score);
  for (const { score, file, line, text } of results.slice(0, Number(top))) {
    console.log(`${score.toFixed(2)}  ${file}:${line}  ${text.slice(0, 160)}`);
  }
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
