// Rules for the source as a whole, which no lint rule checks.
import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';

const texts = new Map(globSync('src/**/*.ts').map((file) => [file, readFileSync(file, 'utf8')]));

function importsOf(file) {
  const named = texts.get(file).matchAll(/\b(?:from |import[( ])'(\.[^']+)\.js'/g);
  return Array.from(named, ([, path]) => join(dirname(file), `${path}.ts`));
}

function circlesAmong(files, next) {
  const done = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) return [[...trail.slice(trail.indexOf(file)), file].join(' > ')];
    if (done.has(file)) return [];
    done.add(file);
    return next(file).flatMap((other) => visit(other, [...trail, file]));
  };
  return files.flatMap((file) => visit(file, []));
}

t.test('no files import each other in a circle, for types or lazily either', async (t) => {
  const graph = { a: ['b', 'c'], b: ['c'], c: ['d'], d: ['b'] };
  t.strictSame(
    circlesAmong(['a'], (file) => graph[file]),
    ['b > c > d > b'],
  );
  t.ok(importsOf('src/commands/check-flags.ts').includes('src/commands/check.ts'), 'a lazy import is seen');
  t.strictSame(circlesAmong([...texts.keys()], importsOf), []);
});

t.test('no two types share a name', async (t) => {
  const types = [...texts].flatMap(([file, text]) =>
    Array.from(text.matchAll(/^(?:export )?(?:interface|type|class) (\w+)/gm), ([, name]) => [name, file]),
  );
  t.ok(types.length > 100);
  t.strictSame(
    [
      ...Map.groupBy(types, ([name]) => name)
        .values()
        .filter(({ length }) => length > 1),
    ],
    [],
  );
});
