import * as assert from 'uvu/assert';
import { Meter } from '../../server/model/meter.ts';
import { test } from '../support/test.ts';

test('a role that is repeated in every chunk is not counted as output', () => {
  const meter = new Meter({});
  for (const content of ['one', ' two', ' six'])
    meter.add({ choices: [{ delta: { role: 'assistant', content } }] });
  assert.is(meter.usage(undefined).outputTokens, 3);
});
