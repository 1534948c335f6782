// Values as text that is the same from one run to the next, and variations of them.
// Jest's objects come from another realm, so nothing here uses `instanceof`.
const { types } = require("node:util");

const [MAX_PROPERTIES, MAX_SIZE, MAX_DEPTH] = [6, 1025, 4];
const isRecord = (value) => Object.prototype.toString.call(value) === "[object Object]";
const hasPrivateFields = (value) => /this\.#|PrivateField|__private/.test(String(value.constructor));
const copied = (value, properties) => Object.assign(Object.create(Object.getPrototypeOf(value)), value, properties);

function described(value, depth = 0) {
  const list = (items, show = (item) => described(item, depth + 1)) =>
    [...items]
      .slice(0, MAX_SIZE + 1)
      .map(show)
      .join(", ");
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toPrecision(10)));
  if (typeof value === "function") return `[function ${value.name}]`;
  if (value === null || typeof value !== "object") return String(value);
  if (depth > MAX_DEPTH) return "...";
  if (Array.isArray(value) || types.isTypedArray(value)) return `[${list(value)}]`;
  if (types.isMap(value) || types.isSet(value)) return `${value.constructor.name}([${list(value)}])`;
  if (types.isDate(value)) return `Date(${value.toJSON()})`;
  if (!isRecord(value)) return String(value);
  const kind = (value.constructor?.name ?? "").replace(/^Object$/, "");
  return `${kind}{${list(Object.keys(value).sort(), (key) => `${key}: ${described(value[key], depth + 1)}`)}}`;
}

// A deep copy. What cannot be copied, such as a function or an object with private fields, is shared.
function cloned(value, copies = new Map()) {
  if (copies.has(value)) return copies.get(value);
  const start = (copy) => copies.set(value, copy).get(value);
  if (types.isDate(value)) return new value.constructor(value.getTime());
  if (types.isMap(value) || types.isSet(value)) return start(new value.constructor(cloned([...value], copies)));
  if (!Array.isArray(value) && (!isRecord(value) || hasPrivateFields(value))) return value;
  const copy = start(Array.isArray(value) ? value.slice() : copied(value));
  for (const key of Object.keys(value)) copy[key] = cloned(value[key], copies);
  return copy;
}

// A callback that fails with an error code.
function throwing(code) {
  const fail = () => {
    throw Object.assign(new Error(code), { code });
  };
  return Object.defineProperty(fail, "name", { value: `that throws ${code}` });
}

// Values of the same type: those that the task has `named`, and others at the edges.
function* variations(value, named, words, depth = 0) {
  const near = named
    .filter((number) => typeof number === "number")
    .flatMap((number) => [number, number + 1, number - 1]);
  const sizes = near.filter((size) => Number.isInteger(size) && size > 3 && size <= MAX_SIZE);
  if (named.includes(null) && depth < 3) yield* [null, undefined];
  if (typeof value === "boolean") yield !value;
  else if (typeof value === "number") {
    const third = Number.isInteger(value) ? Math.trunc(value / 3) : value / 3;
    yield* [...near, 0, 1, 2, -1, value + 1, third, value * 10, value * 100 + 1, value * 10_000, value * -10];
  } else if (typeof value === "string") {
    for (const text of named.filter((text) => typeof text === "string")) {
      const replaced = (value.match(/\p{L}+/gu) ?? []).slice(0, 2).map((word) => value.replace(word, () => text));
      yield* [text, value + text, text + value, text.toUpperCase() + value, ...replaced];
    }
    yield* ["", " ", value.toUpperCase(), value.toLowerCase(), ` ${value} `, value.slice(0, 1), value.slice(0, -1)];
    yield* [value.repeat(3), `${value} ${value}`, ...sizes.map((size) => value.repeat(size).slice(0, size))];
    for (const mark of [...new Set(value.match(/[\W_]/g))].slice(0, 3))
      yield* [mark, mark + value, value + mark, value.replace(mark, () => mark + mark)];
  } else if (types.isDate(value)) {
    yield* [-400, -200, -1, 1, 2, 3, 30, 200].map((days) => new value.constructor(value.getTime() + days * 864e5));
  } else if (typeof value === "function") {
    yield* ["EIO", ...words.filter((word) => /^E[A-Z_]{2,}$/.test(word))].map(throwing);
  } else if (depth >= 3) return;
  else if (Array.isArray(value)) {
    const repeated = (size) =>
      value.length ? Array.from({ length: size }, (_, index) => value[index % value.length]) : [];
    yield* [
      [],
      value.slice(0, 1),
      value.slice(0, 2),
      ...[3, value.length * 2, ...sizes].map(repeated),
      [...value].reverse(),
    ];
    if (value.some(Array.isArray)) yield [value];
    if (value.length && depth < 2)
      for (const first of variations(value[0], named, words, depth + 1)) yield [first, ...value.slice(1)];
  } else if (types.isMap(value) || types.isSet(value)) yield new value.constructor();
  else if (isRecord(value) && !hasPrivateFields(value)) {
    const keys = Object.keys(value).sort((one, other) => words.includes(other) - words.includes(one));
    for (const key of keys.slice(0, MAX_PROPERTIES)) {
      for (const other of variations(value[key], named, words, depth + 1)) yield copied(value, { [key]: other });
      if (value.constructor?.name === "Object")
        yield Object.fromEntries(Object.entries(value).filter(([name]) => name !== key));
    }
  }
}

// Copies of an array or set that also hold `item`, or of an object that has it in one of its own.
function* holding(value, item, depth = 0) {
  if (Array.isArray(value) || types.isSet(value)) {
    const fits = [...value].every((other) => typeof other === typeof item && other !== item);
    if (fits) yield Array.isArray(value) ? [...value, item] : new value.constructor([...value, item]);
  } else if (!depth && isRecord(value) && !hasPrivateFields(value)) {
    for (const key of Object.keys(value).slice(0, MAX_PROPERTIES))
      for (const fuller of holding(value[key], item, 1)) yield copied(value, { [key]: fuller });
  }
}

module.exports = { cloned, described, holding, isRecord, variations };
