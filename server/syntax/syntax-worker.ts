// The entry of the worker thread, which alone loads tree-sitter. An error ends the thread; see run-job.ts.
import { parentPort } from 'node:worker_threads';
import { declarationsIn } from './declarations.ts';
import { withGapsFilled } from './grammar-gaps.ts';
import type { JobRequest, Jobs } from './jobs.ts';
import { jsonFaults } from './json-faults.ts';
import { readTree } from './parse.ts';
import { readFacts } from './read-facts.ts';
import { functionsAround, referencesIn } from './scopes.ts';
import { faultsIn } from './tree-faults.ts';

async function answer({ job, input }: JobRequest): Promise<Jobs[keyof Jobs]['output']> {
  switch (job) {
    case 'outline':
      return readTree(input.grammar, withGapsFilled(input.grammar, input.text), (root) =>
        declarationsIn(root, input.grammar),
      );
    case 'facts':
      return readFacts(input.name, input.text);
    case 'references':
      return readTree(input.grammar, input.text, (root) =>
        referencesIn(root, input.grammar, input.text, input.name),
      );
    case 'functions':
      return readTree(input.grammar, input.text, (root) => functionsAround(root, input.text, input.line));
    case 'faults': {
      const text = withGapsFilled(input.grammar, input.text);
      return readTree(input.grammar, text, (root) => faultsIn(root, input.grammar, text));
    }
    case 'jsonFaults':
      return jsonFaults(input.name, input.text);
  }
}

parentPort?.on('message', (request: JobRequest) => {
  void answer(request).then((output) => parentPort?.postMessage(output));
});
