// A reporter for `node --test`: one line of JSON for each test, and one at the end.
import { relative, resolve } from "node:path";

const line = (entry) => `${JSON.stringify(entry)}\n`;

function describe(error) {
  const cause = error?.cause ?? error;
  return String(cause?.stack ?? cause?.message ?? cause ?? "");
}

export default async function* report(events) {
  const names = [];
  const errorOutput = new Map();
  for await (const { type, data } of events) {
    const file = data?.file ? relative(".", data.file) : "";
    if (type === "test:stderr") errorOutput.set(file, (errorOutput.get(file) ?? "") + data.message);
    if (type === "test:start") names.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;

    const failed = type === "test:fail";
    const error = data.details?.error;
    if (data.nesting === 0 && file && resolve(data.name) === resolve(file)) {
      // A file stands for itself if it crashes, or is a script without `test` calls.
      const text = failed ? (errorOutput.get(file) ?? describe(error)) : "";
      yield line({ test: file, status: failed ? "error" : "passed", text });
    } else if (data.details?.type !== "suite" || (failed && error?.failureType !== "subtestsFailed")) {
      const test = `${file}::${[...names.slice(0, data.nesting), data.name].join(" > ")}`;
      const status = data.skip ? "skipped" : !failed ? "passed" : data.todo ? "xfailed" : "failed";
      yield line({ test, status, text: describe(error) });
    }
  }
  yield line({ status: "end" });
}
