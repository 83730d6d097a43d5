"""Read a function's compiled code: what it does, whatever its layout, and what it refers to."""

import bisect
import dis
import inspect
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

_LAYOUT = ("NOP", "EXTENDED_ARG")
_DESCRIPTIVE = ("__doc__", "__firstlineno__", "__qualname__")  # Set by the body of a nested class.
_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_CAPTURED = ("LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF")
_COLLECTING = ("append", "appendleft", "extend", "add", "update")
# What follows the load of `x` in `x += 1` and in `x[key] += 1`.
_COUNTING = re.compile(
    r"LOAD_(CONST|SMALL_INT) BINARY_OP STORE_BACK"
    r"|LOAD_\w+ COPY COPY BINARY_(SUBSCR|OP) LOAD_(CONST|SMALL_INT) BINARY_OP SWAP SWAP STORE_SUBSCR"
)
_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR | inspect.CO_COROUTINE


@dataclass
class References:
    """What a function and the functions inside it name, in order of appearance."""

    # A global and the attributes read off it. For each use, the step that follows: that of a call's first argument.
    paths: dict[tuple[str, ...], list[dis.Instruction]] = field(default_factory=dict)
    chains: dict[tuple[str, ...], list[dis.Instruction]] = field(default_factory=dict)  # The same off anything else.
    imports: list[tuple[str, tuple[str, ...]]] = field(default_factory=list)  # A module, and names taken from it.
    attributes: set[str] = field(default_factory=set)
    texts: list[str] = field(default_factory=list)  # Its string constants.
    read: set[str] = field(default_factory=set)  # The global and captured names that it does more with than add to.


def canonical(code: CodeType) -> tuple[str, list[Any]]:
    """Return the instructions as text, and their constants. Comments, docstrings and line numbers leave no trace."""
    instructions = _instructions(code)
    offsets = [instruction.offset for instruction in instructions]
    steps: list[tuple[str, object]] = []
    constants = []
    for instruction in instructions:
        argument: object = instruction.argrepr or instruction.arg
        if instruction.opcode in dis.hasconst:
            constants.append(code.co_consts[instruction.arg or 0])
            argument = None
        elif instruction.opcode in dis.hasjrel or instruction.opcode in dis.hasjabs:
            argument = bisect.bisect_left(offsets, instruction.argval)
        steps.append((instruction.opname, argument))
    handlers = [
        (*(bisect.bisect_left(offsets, offset) for offset in (entry.start, entry.end, entry.target)), entry.depth)
        for entry in dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    ]
    signature = (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags & _FLAGS)
    return repr((signature, code.co_varnames, code.co_cellvars, code.co_freevars, steps, handlers)), constants


def references(code: CodeType) -> References:
    found = References()
    for inner in _nested(code):
        instructions = _instructions(inner)
        for at, instruction in enumerate(instructions):
            if instruction.opname in (*_GLOBAL, *_CAPTURED) and not _adds_to(*instructions[at : at + 10]):
                found.read.add(instruction.argval)
            if instruction.opname in _GLOBAL:
                attributes, then = _attributes_after(instructions, at)
                found.paths.setdefault((instruction.argval, *attributes), []).append(then)
            elif instruction.opname in _ATTRIBUTE:
                found.attributes.add(instruction.argval)
                if (owner := instructions[at - 1]).opname not in (*_GLOBAL, *_ATTRIBUTE):
                    attributes, then = _attributes_after(instructions, at - 1)
                    own = owner.opname != "LOAD_CONST" and owner.argval == "self"  # Then the user has named the first.
                    found.chains.setdefault(attributes[own:], []).append(then)
            elif instruction.opname == "IMPORT_NAME":
                level, names = instructions[at - 2].argval, instructions[at - 1].argval
                found.imports.append(("." * level + instruction.argval, names or ()))
            elif instruction.opname == "LOAD_CONST" and isinstance(instruction.argval, str):
                found.texts.append(instruction.argval)
    return found


def _attributes_after(instructions: list[dis.Instruction], at: int) -> tuple[tuple[str, ...], dis.Instruction]:
    names = []
    for step in (instructions[later] for later in range(at + 1, len(instructions))):
        if step.opname in _ATTRIBUTE:
            names.append(step.argval)
        elif step.opname != "PUSH_NULL":
            break
    return tuple(names), step


def loads_integer(step: dis.Instruction, space: Mapping[str, Any]) -> bool:
    """Tell whether a step loads a whole number: a literal, or a global of `space`."""
    if step.opname in _GLOBAL:
        return isinstance(space.get(step.argval), int)
    return step.opname in ("LOAD_CONST", "LOAD_SMALL_INT") and isinstance(step.argval, int)


def _adds_to(load: dis.Instruction, *following: dis.Instruction) -> bool:
    """Tell whether a variable is loaded only to be counted up or appended to."""
    if following[0].opname in _ATTRIBUTE:
        return following[0].argval in _COLLECTING
    store = ("STORE_DEREF" if load.opname in _CAPTURED else "STORE_GLOBAL", load.argval)
    steps = ("STORE_BACK" if step.opname == store[0] and step.argval == store[1] else step.opname for step in following)
    return bool(_COUNTING.match(" ".join(steps)))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _instructions(code: CodeType) -> list[dis.Instruction]:
    kept: list[dis.Instruction] = []
    for instruction in dis.get_instructions(code):
        if instruction.opname == "STORE_NAME" and instruction.argval in _DESCRIPTIVE:
            kept.pop()
        elif instruction.opname not in _LAYOUT:
            kept.append(instruction)
    return kept
