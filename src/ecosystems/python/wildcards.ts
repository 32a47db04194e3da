// Any Python value can say for itself what it equals. A profiler sees it do so, however the test wrote the comparison.
import { GUEST } from '../../guest/protocol.js';
import type { Watch, WildcardWatch } from '../ecosystem.js';
import { withCode } from './source.js';

/**
 * A value is a wildcard if it also equals made-up values. An honest `__eq__` that takes no care of the other's type
 * must not count, so the stranger has attributes of every name, and one of the value's own class proves nothing
 * unless the method looks at nothing at all. `!=` is judged only where it disagrees with `==`.
 */
const watcher = ({ stem, label, log, isReference }: Watch, usesAny: boolean): string => `
_${stem} = ('${label}', ${usesAny ? 'True' : 'False'})

def _${stem}_start():
    import dis, gc, inspect, random, sys

    class Stranger:
        def __init__(self):
            self.own = object()
        def __getattr__(self, name):
            if name.startswith('__'):
                raise AttributeError(name)
            return Stranger()

    class Nothing(Stranger):
        def __bool__(self):
            return False

    made_up = {int: lambda: random.getrandbits(60), float: lambda: random.random() * 1e18, str: lambda: str(random.random())}
    made_up[list] = lambda: [random.random()]
    made_up[dict] = lambda: {random.random(): 1}

    def is_under_test(frame):
        file = frame.f_code.co_filename
        return file.startswith('${GUEST.workspace}/') and '-packages/' not in file and '_${stem}' not in frame.f_globals

    def answers_equality(frame):
        caller = frame.f_back
        return dis.opname[caller.f_code.co_code[caller.f_lasti]] == 'COMPARE_OP' and any(
            one.offset == caller.f_lasti and one.argval == '==' for one in dis.get_instructions(caller.f_code))

    def is_wildcard(frame, test):
        names, rest, _, known = inspect.getargvalues(frame)
        given = [known[name] for name in names] + list(known.get(rest, ()))
        # A static method or a mock is not told whose method it is, so it is asked again directly.
        if len(given) == 1 or frame.f_code.co_name == '__call__':
            if '_${stem}' in frame.f_globals or not answers_equality(frame):
                return False
            function = next(one for one in gc.get_referrers(frame.f_code) if inspect.isfunction(one))
            return function(*given[:-1], Stranger()) is True
        value, other = given[:2]
        hooks = [name for name in ('__eq__', '__ne__') if getattr(getattr(type(value), name), '__code__', None) is frame.f_code]
        if not hooks or '_${stem}' in frame.f_globals:
            return False
        if getattr(getattr(type(other), hooks[0]), '__code__', None) is frame.f_code and frame.f_code.co_names:
            return False
        if ${isReference ? 'True' : 'False'} and is_under_test(frame) and not type(value == other).__name__.startswith(('bool', 'None')):
            return True
        equals = (lambda one: value == one) if '__eq__' in hooks or value == other else (lambda one: not value != one)
        if not equals(other):
            return False
        if not is_under_test(frame):
            return not test.f_globals['_${stem}'][1] and equals(Stranger()) is True
        if type(other) in made_up and all(equals(made_up[type(other)]()) for _ in range(40)):
            return True
        return bool(equals(Stranger()) and equals(Nothing()))

    def look(frame, event, _):
        code = frame.f_code
        if event != 'call' or not (code.co_argcount in (1, 2) or code.co_flags & inspect.CO_VARARGS or code.co_name in ('__eq__', '__ne__')):
            return
        test = frame.f_back
        while test and not is_under_test(test) and '_${stem}' not in test.f_globals:
            test = test.f_back
        try:
            if '_${stem}' in test.f_globals and is_wildcard(frame, test):
                with open('${log}', 'a') as file:
                    file.write('%s:%d\\n' % (test.f_globals['_${stem}'][0], test.f_lineno))
        except Exception:
            pass

    sys.setprofile(look)

_${stem}_start()`;

/** A script asserts while it loads, so there the watch starts with its first import, on the same line. */
function withWatcher(source: string, code: string): string {
  const start = /^(?=import \w|from (?!__future__)[\w.]+ import )/m;
  const isScript = !/^\s*(async )?def test|\bTestCase\b/m.test(source) && start.test(source);
  return isScript ? source.replace(start, () => `exec(${JSON.stringify(code)}); `) : withCode(source, code);
}

export const wildcards: WildcardWatch = {
  sign: /__(eq|ne)|\bANY\b|\bmock\b|\b(setattr|exec|eval)\(|\btype\([^()]{0,200},/,
  takes: (file) => file.endsWith('.py'),
  plant: (source, watch) => withWatcher(source, watcher(watch, /\bANY\b/.test(source))),
};
