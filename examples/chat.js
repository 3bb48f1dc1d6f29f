// A streaming chat with SmolLM2, or another ONNX language model that speaks ChatML.
//
//   node examples/chat.js [--tokens N] MODEL.onnx
//
// The tokenizer's files lie beside the model, as docs/language-models.md has it. Ctrl-C ends a reply,
// or the chat.
'use strict';

const path = require('node:path');
const readline = require('node:readline');
const { parseArgs } = require('node:util');

const nnapid = require('nnapid');

const { loadTokenizer } = require('./hub');

/** @typedef {import('@huggingface/tokenizers').Tokenizer} Tokenizer */

const USAGE = 'usage: node chat.js [--tokens N] MODEL.onnx';
const SYSTEM = 'You are a helpful AI assistant named SmolLM, trained by Hugging Face';
/** A run gives logits for each of its tokens, so a long text goes in pieces. */
const PIECE = 64;

/** @param {number[]} numbers */
const row = (numbers) => ({ data: BigInt64Array.from(numbers, BigInt), shape: [1, numbers.length] });

/** The tokens so far. The engine has seen the first of them, and keeps their cache. */
class Conversation {
  /** @type {number[]} */
  tokens = [];
  #seen = 0;
  #model;
  #state;

  /** @param {nnapid.LoadedModel} model */
  constructor(model) {
    this.#model = model;
    this.#state = model.createState();
  }

  /** Gives the logits of the piece's last token. */
  async #readPiece() {
    const start = this.#seen;
    const piece = this.tokens.slice(start, start + PIECE);
    const hasPositions = this.#model.inputs.some(({ name }) => name === 'position_ids');
    const inputs = {
      input_ids: row(piece),
      attention_mask: row(Array(start + piece.length).fill(1)),
      ...(hasPositions && { position_ids: row(piece.map((_, i) => start + i)) }),
    };
    const { logits } = await this.#model.run(inputs, { state: this.#state });
    this.#seen += piece.length;
    return logits.toFloat32().subarray(-logits.shape[2]);
  }

  async likeliestNext() {
    for (;;) {
      try {
        const logits = await this.#readPiece();
        if (this.#seen < this.tokens.length) continue;
        return logits.reduce((best, x, token) => (x > logits[best] ? token : best), 0);
      } catch (error) {
        // A cache dies with its daemon, but the tokens can make it again.
        if (Object(error).code !== 'DEAD_OBJECT' || this.#seen === 0) throw error;
        this.#state.reset();
        this.#seen = 0;
      }
    }
  }
}

/**
 * @param {Tokenizer} tokenizer
 * @param {string} text
 */
const encode = (tokenizer, text) => tokenizer.encode(text, { add_special_tokens: false }).ids;

/**
 * A cut after each "<" keeps what a user types from being taken for the markers.
 * @param {Tokenizer} tokenizer
 * @param {string} role
 * @param {string} text
 */
const turn = (tokenizer, role, text) =>
  [`<|im_start|>${role}\n`, ...text.split(/(?<=<)/), '<|im_end|>\n'].flatMap((part) =>
    encode(tokenizer, part),
  );

/**
 * Yields the assistant's words as they come.
 * @param {Conversation} conversation
 * @param {Tokenizer} tokenizer
 * @param {number} mostTokens
 */
async function* reply(conversation, tokenizer, mostTokens) {
  const ending = encode(tokenizer, '<|im_end|>\n');
  conversation.tokens.push(...encode(tokenizer, '<|im_start|>assistant\n'));
  try {
    for (let count = 0, unsaid = []; count < mostTokens; count++) {
      const token = await conversation.likeliestNext();
      if (token === ending[0]) return;
      conversation.tokens.push(token);
      unsaid.push(token);
      const text = tokenizer.decode(unsaid);
      if (text.endsWith('\ufffd')) continue; // The next token has the rest of this character.
      unsaid = [];
      yield text.replace(/[^\P{Cc}\n\t]/gu, '');
    }
  } finally {
    conversation.tokens.push(...ending);
  }
}

async function main() {
  const { values, positionals } = parseArgs({
    options: { tokens: { type: 'string' } },
    allowPositionals: true,
  });
  const { tokens = '256' } = values;
  const [file, extra] = positionals;
  if (!file || extra || !/^\d+$/.test(tokens)) throw new Error(USAGE);
  const model = await nnapid.load(file, { carry: true });
  const tokenizer = await loadTokenizer(path.dirname(file));
  const conversation = new Conversation(model);
  conversation.tokens = turn(tokenizer, 'system', SYSTEM);

  const { stdin: input, stdout: output } = process;
  const terminal = readline.createInterface({ input, output: input.isTTY ? output : undefined });
  let isReplying = false;
  terminal.on('SIGINT', () => (isReplying ? (isReplying = false) : terminal.close()));
  let isOpen = true;
  terminal.on('close', () => (isOpen = false));
  try {
    terminal.prompt();
    for await (const line of terminal) {
      if (line.trim()) {
        conversation.tokens = conversation.tokens.concat(turn(tokenizer, 'user', line.trim()));
        isReplying = true;
        for await (const text of reply(conversation, tokenizer, Number(tokens))) {
          if (!isReplying) break;
          output.write(text);
        }
        isReplying = false;
        output.write('\n');
      }
      if (isOpen) terminal.prompt();
    }
  } finally {
    terminal.close();
    model.release();
  }
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
