// What the reader has sorted, opened and chosen. It outlasts a change of choice, which makes every element anew.

const memories = new Map();
let scope = { name: "", uses: new Map() };

// Returns what `make` gives. Its calls of `memory` belong to that name.
function remembering(name, make) {
  const outer = scope;
  scope = { name, uses: new Map() };
  try {
    return make();
  } finally {
    scope = outer;
  }
}

// Returns the same object as last time for the first, second and each further thing of a kind.
function memory(...kind) {
  const name = [scope.name, ...kind].join("\n");
  scope.uses.set(name, (scope.uses.get(name) ?? 0) + 1);
  const key = `${name}\n${scope.uses.get(name)}`;
  if (!memories.has(key)) memories.set(key, { key });
  return memories.get(key);
}
