"""A hash of what a user's function or class does, the same in every process until something is edited.

It covers the code, and all that the code can reach by name: defaults, closures, globals, helper functions,
the user's own modules, environment variables, and files that it names and only reads. An installed library
counts by its version and the text of the module. Comments, line numbers and the script's name do not count.
"""

import copyreg
import dis
import hashlib
import io
import os
import re
import secrets
import sys
import sysconfig
import threading
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

# What Python keeps in a class for its own use.
_BOOKKEEPING = re.compile(
    r"_abc_impl|__(dict|weakref|module|doc|slotnames|firstlineno|static_attributes|dataclass_\w+|annotat\w+"
    r"|orig_bases|parameters|abstractmethods)__"
)
_WRITING = re.compile(r"write(_text|_bytes|lines)?|save(txt|z)?|dump|touch|to_csv")
_HEAP_TYPE = 1 << 9
_STATELESS = type(threading.Lock()), type(threading.RLock())

# A function may fill a cache or count its calls. By hash after it ran, the hash from before.
_BEFORE_RUNNING: dict[str, str] = {}


def fingerprint(value: Any, name: str) -> str:
    """What cannot be hashed gets a new fingerprint every time, so that nothing is reused."""
    try:
        code = Fingerprint(value).code
    except Exception as error:  # The protocol of pickling may raise anything.
        warnings.warn(
            f"{name} depends on something that cannot be compared between runs ({error}), "
            "so its tasks run again every time",
            stacklevel=2,
        )
        return secrets.token_hex(8)
    return _BEFORE_RUNNING.get(code, code)


def remember(value: Any, code: str) -> None:
    """What `value` has done to itself by running leaves it the function that had this fingerprint."""
    with suppress(Exception):
        _BEFORE_RUNNING.setdefault(Fingerprint(value).code, code)


def writes_files(value: Any) -> bool:
    with suppress(Exception):
        return Fingerprint(value).writes
    return False


class Fingerprint:
    def __init__(self, value: Any) -> None:
        self.modules: set[str] = set()
        """The user's own modules that were reached."""
        self.imported: set[str] = set()
        """Those of them that a function imports as it runs."""
        self.writes = False
        """Whether the code writes files. A file that it names may then be its log, and does not count."""
        self._hash = hashlib.sha256()
        self._open: dict[int, int] = {}
        self._names: set[str] = set()
        self._paths: set[str] = set()
        # Namespaces of which only the entries count that some code or text names.
        self._namespaces: dict[int, Mapping[str, Any]] = {}
        self._definitions: dict[int, tuple[int, Any]] = {}
        self._add(value)
        self._add_named_entries()
        if self._names & {"environ", "getenv"}:
            self._put([(name, os.environ[name]) for name in sorted(self._names & os.environ.keys())])
        if not self.writes:
            for path in sorted(filter(os.path.isfile, self._paths)):
                with open(path, "rb") as file:
                    self._put("file", hashlib.file_digest(file, "sha256").hexdigest())
        self.code = self._hash.hexdigest()[:16]

    def _put(self, *parts: Any) -> None:
        self._hash.update(ascii(parts).encode())

    def _add(self, value: Any) -> None:
        kind = type(value)
        if value is None or value is ... or kind in (bool, int, float, complex):
            self._put(value)
        elif kind in (bytes, bytearray):
            self._put("bytes", hashlib.sha256(value).hexdigest())
        elif kind is str or isinstance(value, PurePath):
            self._put(kind.__name__, str(value))
            if len(text := str(value)) < 1000:
                self._paths.add(text)
                self._names.update(re.findall(r"\w+", text))
        elif kind is np.ndarray and not value.dtype.hasobject:
            self._put(str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest())
        elif kind in _STATELESS or (isinstance(value, io.IOBase) and value in (sys.stdout, sys.stderr)):
            self._put("stateless")
        elif id(value) in self._definitions:
            self._put("again", self._definitions[id(value)][0])
        elif isinstance(value, type | FunctionType | ModuleType):
            self._definitions[id(value)] = len(self._definitions), value
            if isinstance(value, type):
                self._add_class(value)
            else:
                self._add_function(value) if isinstance(value, FunctionType) else self._add_module(value)
        elif id(value) in self._open:
            self._put("cycle", self._open[id(value)])
        else:
            self._open[id(value)] = len(self._open)
            self._add_contents(value)
            del self._open[id(value)]

    def _add_all(self, label: str, *values: Any) -> None:
        self._put(label, len(values))
        for value in values:
            self._add(value)

    def _add_contents(self, value: Any) -> None:
        kind = type(value)
        if kind in (list, tuple):
            self._add_all(kind.__name__, *value)
        elif kind in (dict, MappingProxyType):
            self._add_all("dict", *value.items())
        elif kind in (set, frozenset):
            self._add_all("set", *sorted(value, key=lambda item: Fingerprint(item).code))
        elif kind is CodeType:
            self._names.update(value.co_names)
            appends = "open" in value.co_names and any(mode in value.co_consts for mode in ("a", "w"))
            self.writes |= appends or any(map(_WRITING.fullmatch, value.co_names))
            self._put(value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames)
            self._put(value.co_argcount, value.co_kwonlyargcount)
            self._add_all("code", *value.co_consts)
        elif kind is property:
            self._add_all("property", value.fget, value.fset)
        elif kind is cached_property:
            self._add_all("property", value.func)
        elif kind.__name__ in ("member_descriptor", "getset_descriptor", "_tuplegetter"):
            self._put("slot")
        elif _library(kind.__module__) and hasattr(value, "__wrapped__") and not hasattr(value, "__self__"):
            self._add_all("wrapper", kind, value.__wrapped__)  # Such as lru_cache, whose state is a cache.
        else:
            reduced = copyreg.dispatch_table.get(kind, lambda one: one.__reduce_ex__(4))(value)
            if isinstance(reduced, str):
                self._put(reduced, _library(getattr(value, "__module__", None)))
            else:
                self._add_all("object", *reduced[:3], *(list(items or ()) for items in reduced[3:5]))

    def _add_function(self, function: FunctionType) -> None:
        module, cells = function.__globals__.get("__name__"), []
        library = _library(module)
        if library and _is_importable(function) and _library(function.__module__):
            return self._put(library, function.__qualname__)
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # An empty cell.
                cells.append(cell.cell_contents)
        if library:
            return self._add_all(f"{library} {function.__code__.co_qualname}", cells, function.__defaults__)
        self.modules.add(str(module))
        parts = function.__code__, function.__defaults__, function.__kwdefaults__, cells, vars(function)
        self._add_all("function", *parts)
        self._add_globals(function.__code__, function.__globals__)

    def _add_globals(self, code: CodeType, namespace: dict[str, Any]) -> None:
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for i, step in enumerate(steps):
            name = step.argval
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in namespace:
                self._add(namespace[name])
            elif step.opname == "LOAD_GLOBAL" and name in ("globals", "eval", "exec"):
                self._namespaces[id(namespace)] = namespace
            elif step.opname == "IMPORT_NAME":
                name = resolve_name("." * steps[i - 2].argval + name, namespace.get("__package__"))
                members = (f"{name}.{member}" for member in steps[i - 1].argval or ())
                for part in name.partition(".")[0], name, *members:
                    with suppress(ImportError):
                        self._add(import_module(part))
                        self.imported |= set() if _library(part) else {part}
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                self._add_globals(inner, namespace)

    def _add_class(self, kind: type) -> None:
        library = _library(kind.__module__)
        if library and (_is_importable(kind) or not kind.__flags__ & _HEAP_TYPE):
            return self._put(library, kind.__qualname__)
        self.modules |= set() if library else {kind.__module__}
        members = {name: one for name, one in sorted(vars(kind).items()) if not _BOOKKEEPING.fullmatch(name)}
        if hasattr(kind, "draw") and "predict" in members:
            # An ensemble's theory changes no result, unless its other code calls it.
            self._namespaces[id(kind)] = {"predict": members.pop("predict")}
        self._put(list(members))
        self._add_all("class", *kind.__bases__, *members.values())

    def _add_module(self, module: ModuleType) -> None:
        library = _library(module.__name__)
        self._put("module", library)
        if not library:
            self.modules.add(module.__name__)
            self._namespaces[id(module)] = vars(module)

    def _add_named_entries(self) -> None:
        added: set[tuple[int, str]] = set()
        while fresh := [
            (key, name)
            for key, namespace in self._namespaces.items()
            for name in sorted(self._names & namespace.keys())
            if (key, name) not in added and not name.startswith("__")
        ]:
            added.update(fresh)
            for key, name in fresh:
                self._add_all(name, self._namespaces[key][name])


def _is_importable(value: Any) -> bool:
    found: Any = sys.modules.get(value.__module__)
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return getattr(found, "__func__", found) is value


def _library(module: Any) -> str | None:
    """The name and version of an installed module, and None for a user's own."""
    package = str(module).partition(".")[0]
    if package == __package__:
        return package
    file = getattr(sys.modules.get(str(module)), "__file__", None)
    if package in sys.stdlib_module_names and (file is None or file.startswith(sysconfig.get_path("stdlib"))):
        return str(module)
    if package != "__main__" and file and {"site-packages", "dist-packages"} & set(PurePath(file).parts):
        source = _hash_of_source(file, os.path.getmtime(file)) if file.endswith(".py") else ""
        return f"{module} {getattr(sys.modules.get(package), '__version__', '')} {source}"
    return None


@cache
def _hash_of_source(file: str, modified: float) -> str:
    """People install their own package again without raising its version."""
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()
