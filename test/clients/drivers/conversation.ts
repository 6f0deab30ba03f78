/**
 * One thread between a client and its model, in which a test plays the model. A story is an async function:
 * each tool it calls becomes the model's next turn, and resolves to the text that the client sends back.
 */
export class Conversation {
  /** Part of the prompt, by which the server tells this thread's requests from the others'. */
  tag = `[thread ${crypto.randomUUID()}]`;
  /** All the text in the client's latest request, instructions included. */
  context = "";

  #playing = false;
  #waiting = Promise.withResolvers();
  #batch;

  /** Called by the server; resolves to the tool calls of the next turn. No calls means "I am done". */
  receive(request) {
    this.context = request.context;
    if (!this.#playing) return [];
    return new Promise((answer) => this.#waiting.resolve({ results: request.results, answer }));
  }

  /** Runs `story` from the client's next request on, and ends the model's turn after it. */
  async play(story) {
    this.#playing = true;
    await this.#waiting.promise;
    const outcome = await story();
    this.#playing = false;
    await this.#answer([]);
    return outcome;
  }

  /** Calls made together, as under `Promise.all`, share a turn, so the client runs them in parallel. */
  async call(tool, input) {
    const id = `call_${crypto.randomUUID().replaceAll("-", "")}`;
    this.#batch ??= this.#openBatch();
    this.#batch.calls.push({ id, tool, input });
    const results = await this.#batch.results;
    if (!results.has(id)) throw new Error(`The client sent no result for ${tool} ${JSON.stringify(input)}`);
    return results.get(id);
  }

  #openBatch() {
    const calls = [];
    const results = Bun.sleep(0).then(async () => {
      this.#batch = undefined;
      await this.#answer(calls);
      return (await this.#waiting.promise).results;
    });
    return { calls, results };
  }

  async #answer(calls) {
    const { answer } = await this.#waiting.promise;
    this.#waiting = Promise.withResolvers();
    answer(calls);
  }
}
