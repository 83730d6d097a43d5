"""`impulse app`. It computes nothing of its own: every number comes from a public function of the library.

## In every part

The app runs on the embedded engine, and computes nothing that a script cannot.

- The address holds the view, so reload, Back and bookmarks work. What you typed outlasts a reload of its tab.
- A part keeps working while you look at another. Closing or reloading its tab stops the work, and leaves the tables
  whole.
- An ingest or a run from a terminal shows up by itself.
- The recordings that you choose are the scope of Search, of stepping through recordings in Signals, and of a report's
  preview. The header shows the choice, and each tab has its own.
- Times are in UTC. Alt+1 to Alt+4 switch between the parts (Alt+Shift in Firefox, Ctrl+Option on a Mac).

## Typing a formula

A field for a [formula](formulas.md) offers channels, functions and methods with their docs, and underlines a mistake.

| Key | In a formula |
|---|---|
| Ctrl+Space, or ↓ at the end | Lists what can be typed |
| Enter or Tab, in the list | Takes the option. A name such as `Vehicle Speed` gets its `channel("...")` |
| Enter | Applies the formula |
| Shift+Enter | Starts a new line |
"""
