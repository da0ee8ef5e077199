/**
 * Python imports this as `sitecustomize` at every start. It has unittest report each test. If `plan.json` names changed
 * lines, it writes each down when it first runs, so a process that is killed loses none.
 */
export const PYTHON_PROBE = String.raw`import os, sys


def _probe():
    import atexit, json, threading, traceback, unittest

    here = os.path.dirname(os.path.abspath(__file__))
    with open(os.path.join(here, "plan.json"), encoding="utf-8") as file:
        plan = json.load(file)
    root, dumps, os_open, write, close = plan["root"], json.dumps, os.open, os.write, os.close
    prefix = os.path.join(here, "out", os.urandom(8).hex())

    def append(kind, value):
        try:
            descriptor = os_open(prefix + "." + kind, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            write(descriptor, (dumps(value) + "\n").encode())
            close(descriptor)
        except OSError:
            pass

    def report(method, status):
        original = getattr(unittest.TestResult, method)

        def wrapper(self, test, *rest):
            error = rest[-1] if status == "failed" and rest else None
            # A subtest that passes is reported too, with no error.
            if isinstance(self, unittest.TextTestResult) and (error or method != "addSubTest"):
                result = {"name": test.id().replace("unittest.loader._FailedTest.", ""), "status": status}
                if error:
                    result["message"] = "".join(traceback.format_exception_only(error[0], error[1]))
                    result["places"] = ["%s:%d" % (frame[0], frame[1]) for frame in traceback.extract_tb(error[2])]
                append("results", result)
            return original(self, test, *rest)

        setattr(unittest.TestResult, method, wrapper)

    report("addSuccess", "passed")
    for method in ("addFailure", "addError", "addSubTest", "addUnexpectedSuccess"):
        report(method, "failed")
    for method in ("addSkip", "addExpectedFailure"):
        report(method, "skipped")

    wanted = {name: set(lines) for name, lines in plan["lines"].items() if name.endswith(".py")}
    if not wanted:
        return
    import ast, dis

    def read(path):
        try:
            with open(path, "rb") as file:
                return file.read()
        except OSError:
            return None

    def statements(code):
        lines = {line for _, line in dis.findlinestarts(code)}
        return lines.union(*(statements(inner) for inner in code.co_consts if hasattr(inner, "co_code")))

    def without_effect(tree):
        for node in ast.walk(tree):
            is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if is_text or (isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test)):
                yield from range(node.lineno, (node if is_text else node.body[-1]).end_lineno + 1)

    sources = {name: read(os.path.join(root, name)) for name in wanted}
    for name, source in sources.items():
        try:
            tree = ast.parse(source)
            wanted[name] &= statements(compile(tree, name, "exec")) - set(without_effect(tree))
            append("lines", {"files": {name: {"ran": [], "idle": sorted(wanted[name])}}})
        except Exception:
            append("lines", {"unmapped": name})

    names = {}

    def name_of(filename):
        """The changed file that this is, or of which it is an installed copy."""
        if filename not in names:
            names[filename] = None
            path = os.path.abspath(filename)
            own = path[len(root) + 1 :].replace(os.sep, "/") if path.startswith(root + os.sep) else None
            if own and "site-packages" not in own and not filename.startswith("<"):
                append("lines", {"loaded": [own]})
            copies = [name for name in wanted if os.path.basename(name) == os.path.basename(path)]
            if own in wanted:
                names[filename] = own
            elif copies and "site-packages" in path:
                names[filename] = next((name for name in copies if sources[name] == read(path)), None)
        return names[filename]

    def ran(code, line):
        name = name_of(code.co_filename)
        if name and line in wanted[name]:
            wanted[name].discard(line)
            append("lines", {"files": {name: {"ran": [line], "idle": []}}})

    if hasattr(sys, "monitoring"):
        monitoring, tool = sys.monitoring, 4
        monitoring.use_tool_id(tool, "patchgate")
        monitoring.register_callback(tool, monitoring.events.LINE, lambda *at: ran(*at) or monitoring.DISABLE)
        monitoring.set_events(tool, monitoring.events.LINE)
        atexit.register(monitoring.set_events, tool, 0)
        return

    def on_line(frame, event, _):
        if event == "line":
            ran(frame.f_code, frame.f_lineno)
        return on_line

    def on_call(frame, *_):
        return on_line if name_of(frame.f_code.co_filename) else None

    def finish():
        # Before Python 3.12 there is one tracer, and coverage.py takes its place.
        if sys.gettrace() is not on_call:
            append("lines", {"open": True})
        sys.settrace(None)

    atexit.register(finish)
    threading.settrace(on_call)
    sys.settrace(on_call)


def _continue():
    """Runs the sitecustomize that this one hides."""
    from importlib import machinery, util

    here = os.path.dirname(os.path.abspath(__file__))
    spec = machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if os.path.abspath(path) != here])
    if spec:
        spec.loader.exec_module(util.module_from_spec(spec))


try:
    _probe()
finally:
    _continue()
`;
