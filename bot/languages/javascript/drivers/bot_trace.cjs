// Notes the project's lines that each test runs.
const { createHook, executionAsyncId } = require("node:async_hooks");
const fs = require("node:fs");
const { relative } = require("node:path");

const { BOT_NOTES, BOT_PATIENCE } = process.env;
const [now, soon, start] = [Date.now, queueMicrotask, process.cwd()]; // a test may replace these
const nodeTests = new Map();
if (process.env.NODE_TEST_CONTEXT) {
  const init = (id, type, trigger, resource) => {
    const test = type === "Test" ? resource : nodeTests.get(trigger);
    if (test) nodeTests.set(id, test);
  };
  createHook({ init }).enable();
}

const lineage = (test, link) => (test?.[link] ? [...lineage(test[link], link), test.name] : []);

// The running test as its runner has it, and a way to its file and name.
function running(scope) {
  const vitest = scope.__vitest_worker__;
  if (vitest) {
    const names = (task) => (task && !task.filepath ? [...names(task.suite), task.name] : []);
    return [vitest.current, () => [vitest.filepath, ...names(vitest.current)]];
  }
  const jest = scope[Symbol.for("$$jest-matchers-object")]?.state;
  if (jest) return [jest.currentTestName, () => [jest.testPath, jest.currentTestName]];
  const test = nodeTests.get(executionAsyncId());
  return [test, () => [process.argv[1], ...lineage(test, "parent")]];
}

let [current, name, began, seen, pending] = [null, "", 0, new Map(), []];

function flush() {
  if (pending.length) fs.appendFileSync(BOT_NOTES, `${JSON.stringify({ test: name, lines: pending })}\n`);
  pending = [];
}

process.botReach = (path, line, scope) => {
  const [test, describe] = running(scope);
  if (test !== current) {
    flush();
    const [file, ...names] = describe();
    [current, began, seen] = [test, now(), new Map()];
    name = [relative(start, file ?? start), ...names].filter(Boolean).join(" ");
  }
  if (BOT_PATIENCE && now() - began > 1000 * BOT_PATIENCE) {
    began = now();
    throw new Error(`the test did not end within ${BOT_PATIENCE} s`);
  }
  const lines = seen.get(path) ?? seen.set(path, new Set()).get(path);
  if (lines.has(line)) return;
  lines.add(line);
  if (!pending.length) soon(flush);
  if (pending.at(-1)?.[0] !== path) pending.push([path, []]);
  pending.at(-1)[1].push(line);
};
