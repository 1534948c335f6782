// Notes what a function does on the arguments that tests give it, and on variations of them.
// Outside the sandbox, those trials may compute and read, and nothing else. That stops accidents, not attacks.
const { AsyncLocalStorage } = require("node:async_hooks");
const fs = require("node:fs");
const { format, types } = require("node:util");
const vm = require("node:vm");
const { cloned, described, holding, isRecord, variations } = require("./bot_values.cjs");

const [MAX_CALLS, MAX_VARIED, CALL_MS, VARYING_MS] = [60, 6, 500, 700];
const ENGINE_ERROR = /Cannot |is not (a |defined|iterable)|Assignment to|Invalid |Maximum call|of empty array/;
const { BOT_NOTES, BOT_SANDBOXED } = process.env;
const [now, trials, seen] = [Date.now, new AsyncLocalStorage(), new Map()];

function forbid(owner, isHarmless = () => false, names = Object.keys(owner)) {
  for (const name of names.filter((name) => /^[a-z]/.test(name) && typeof owner[name] === "function")) {
    owner[name] = new Proxy(owner[name], {
      apply(target, self, args) {
        const trial = trials.getStore();
        if (!trial || isHarmless(name, args)) return Reflect.apply(target, self, args);
        trial.isVoid = true;
        throw new Error(`${name} is not allowed in a trial`);
      },
    });
  }
}

forbid(process, undefined, ["exit", "abort", "kill", "chdir"]);
if (!BOT_SANDBOXED) {
  const reads = (name, [, flags]) =>
    /^(read|[lf]?stat|exists|access|realpath|close|opendir)/.test(name) ||
    (/^open/.test(name) && (flags || "r") === "r");
  for (const files of [fs, fs.promises]) forbid(files, reads);
  forbid(require("node:child_process"));
  forbid(require("node:net").Socket.prototype, undefined, ["connect", "write"]);
  forbid(require("node:dgram").Socket.prototype, undefined, ["send"]);
  require("node:module").syncBuiltinESMExports();
}

// Each argument as text; an object, property by property.
function stateOf(named) {
  const parts = Object.entries(named).flatMap(([name, value]) =>
    isRecord(value) && Object.keys(value).length
      ? Object.entries(value).map(([key, item]) => [`${name}.${key}`, item])
      : [[name, value]],
  );
  return Object.fromEntries(parts.map(([path, value]) => [path, described(value)]));
}

const changes = (before, after) =>
  Object.keys(after)
    .sort()
    .filter((path) => before[path] !== after[path])
    .map((path) => `${path}=${after[path]}`);

// The keys that a parameter is destructured into.
const optionsOf = (wishes, index) => wishes.parameters[index]?.match(/(?<=^\{.*)(?<=[{,]\s*)[\w$]+/gs) ?? [];

function attempt(wishes, body, names, named, logger, entry) {
  const [trial, state, output] = [{}, stateOf(named), []];
  const args = names.map((name) => named[name]);
  while (args.length && !(names[args.length - 1] in named)) args.pop();
  const isNew = (path) => {
    const [name, key] = path.split(".");
    const declared = optionsOf(wishes, names.indexOf(name)).includes(key) ? key : name;
    return !/^(this$|#)/.test(declared) && !wishes.old_names.includes(declared);
  };
  Object.assign(entry, {
    state,
    arguments: args.map((value) => described(value)),
    new: Object.keys(state).filter(isNew),
  });
  const finish = (outcome) => {
    const effects = [...changes(state, stateOf(named)), ...output.map((line) => `output=${described(line)}`)];
    const line = `${JSON.stringify({ ...entry, ...outcome, effects })}\n`;
    if (!trial.isVoid) trials.exit(() => fs.appendFileSync(BOT_NOTES, line));
  };
  const returned = (value) => finish({ returned: described(value) });
  const raised = (error) => {
    if (error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return finish({ raised: "Timeout" });
    const [kind, message] = [error?.constructor?.name || "Error", String(error?.message ?? error)];
    const isSlip = /^(Type|Range|Reference)Error$/.test(kind) && ENGINE_ERROR.test(message);
    finish({ raised: kind, message: isSlip && !String(body).includes(message.slice(0, 12)) ? "" : described(message) });
  };
  const methods = ["log", "info", "warn", "error", "debug"].map((name) => [name, logger[name]]);
  for (const [name] of methods) logger[name] = (...parts) => void output.push(format(...parts));
  try {
    const run = () => body.apply(named.this, args);
    const value = trials.run(trial, () => timer.runInContext(Object.assign(timed, { run }), { timeout: CALL_MS }));
    if (types.isPromise(value)) value.then(returned, raised);
    else returned(value);
  } catch (error) {
    raised(error);
  } finally {
    Object.assign(logger, Object.fromEntries(methods));
  }
}
const [timer, timed] = [new vm.Script("run()"), vm.createContext()]; // only a script can be given a time limit

// Changes to the arguments. The parameters take turns, so that each gets its share of the time.
function* variedArguments(wishes, names, named) {
  const nearby = Object.values(named).flatMap((value) => [value, ...variations(value, [], [], 1)].slice(0, 8));
  const guesses = [...variations(1, wishes.values, []), "x", true, false, ...wishes.values, nearby];
  const queues = [...new Set([...Object.keys(named), ...names])].map((name) => {
    const options = optionsOf(wishes, names.indexOf(name));
    const unset = options.filter((key) => named[name]?.[key] === undefined);
    const others =
      named[name] == null ? (options.length ? [] : guesses) : [...variations(named[name], wishes.values, wishes.words)];
    const withOptions = unset.flatMap((key) => guesses.map((guess) => ({ ...named[name], [key]: guess })));
    return [...withOptions, ...others].map((other) => ({ [name]: other }));
  });
  const alike = names.flatMap((a, i) =>
    names
      .slice(i + 1)
      .filter((b) => b in named && typeof named[a] === typeof named[b])
      .map((b) => [a, b]),
  );
  queues.push(alike.slice(0, 3).flatMap(([a, b]) => [{ [a]: named[b] }, { [a]: named[b], [b]: named[a] }])); // equal, and exchanged
  const items = Object.values(named).filter((value) => ["string", "number"].includes(typeof value));
  for (const [name, value] of Object.entries(named))
    queues.push(items.slice(0, 2).flatMap((item) => [...holding(value, item)].map((fuller) => ({ [name]: fuller }))));
  for (let turn = 0; queues.some((queue) => turn < queue.length); turn++)
    yield* queues.flatMap((queue) => queue[turn] ?? []);
}

function explore(wishes, body, self, args, logger, { count, varied }) {
  const declared = wishes.parameters
    .filter((text) => !text.startsWith("..."))
    .map((text) => text.match(/^[\w$]+/)?.[0]);
  const names = Array.from(
    { length: Math.max(declared.length, args.length) },
    (_, index) => declared[index] ?? `#${index}`,
  );
  const named = Object.fromEntries([
    ...(wishes.isMethod ? [["this", self]] : []),
    ...args.map((arg, i) => [names[i], arg]),
  ]);
  const given = stateOf(named);
  const tryWith = (values, isVaried) => {
    const change = changes(given, stateOf(values));
    const [place, setting] = [`${count} ${isVaried} ${change}`, change.filter((part) => part.startsWith("this."))];
    attempt(wishes, body, names, values, logger, {
      function: wishes.name,
      test: "",
      is_varied: isVaried,
      place,
      setting,
    });
    return values;
  };
  const left = tryWith(cloned(named), false);
  if (varied.size >= MAX_VARIED || varied.has(JSON.stringify(given))) return;
  varied.add(JSON.stringify(given));
  tryWith(cloned(left), true); // once more, on what the first call left
  const until = now() + VARYING_MS;
  for (const change of variedArguments(wishes, names, named))
    if (now() < until) tryWith(cloned({ ...named, ...change }), true);
}

let isBusy = false;
process.botWatch = (wishes, body, self, args, logger) => {
  if (isBusy || trials.getStore()) return body.apply(self, args);
  const past = seen.get(wishes.name) ?? seen.set(wishes.name, { count: 0, varied: new Set() }).get(wishes.name);
  // A compiled add-on can act unseen.
  const isSafe = BOT_SANDBOXED || !Object.keys(require.cache).some((path) => path.endsWith(".node"));
  isBusy = true;
  try {
    if (isSafe && ++past.count <= MAX_CALLS) explore(wishes, body, self, args, logger, past);
    return body.apply(self, args);
  } finally {
    isBusy = false;
  }
};
