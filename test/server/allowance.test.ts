import t from 'tap';
import { allowance } from '../../src/server/allowance.js';

t.test(
  'a key that has had its part leaves room for others, and what is given back is free again',
  async (t) => {
    const shareOf = allowance({ perKey: 2, inAll: 3 });
    const [a, alsoA, b] = [shareOf('a'), shareOf('a'), shareOf('b')];
    t.strictSame(
      [a.take(1), a.take(1), alsoA.take(1), b.take(1), b.take(1)],
      [true, true, false, true, false],
    );
    a.close();
    t.strictSame([a.take(1), alsoA.take(2)], [false, true]);
  },
);
