"""Small classes for one agent, drawn from a grammar, and a strict comparison of their plain and compiled runs."""

import linecache
import random
import re
import warnings
from collections import deque

import numpy as np

import gcl_env
from gcl_env.agents.compiler.sources import CompileError
from gcl_env.agents.declared import LinkValues

WORLD = {"network": "random(n=8, p=0.5)", "n_actions": 9, "max_cycles": 7, "runs": 2, "workers": 1, "progress": False}
WORLD |= {"death_rate": 0.1, "rewiring": "leave_worst(rate=0.3)", "keep_learners": True}
CLASS = """\
import heapq, itertools, math, random
from collections import Counter, defaultdict, deque
import numpy as np
from scipy.special import expit, softmax
import gcl_env

TABLE = np.arange(81.0).reshape(9, 9) / 7

class Generated:
    trust = gcl_env.per_link(0)
    seen = gcl_env.per_link(gcl_env.per_action(0.5))

    def __init__(self, rng):
        self.rng, self.n, self.x, self.last, self.log = rng, 1, {start}, None, []
        self.q, self.counts, self.grid = np.linspace(-1, 2, 9), np.arange(9), np.ones((9, 9)) / 3
        self.items, self.recent, self.table, self.group = [2, 0], deque([1], maxlen=4), defaultdict(float), set()

    def helper(self, i, x=0.25):
        return x if i % 2 else i

    def act(self, me):
        i, x, v, s = 3, 0.5, self.q, self.items
{act}
        return {int} % 9

    def learn(self, me):
        i, x, v, s = -2, 1, self.q * 2, [4, 4, 1]
{learn}
"""
# For each sort of expression: those that end the recursion, and after "::" the others.
GRAMMAR = {
    "action": """me.behavior; 0; 4; -1; self.rng.integers(9); random.randrange(9); np.random.randint(9); self.q.argmax()
        :: <int> % 9; np.argmax(<vector>); <vector>.argmin(); np.argsort(<vector>)[-1]; (<maybe> or 0)
        ; self.rng.choice(9, p=<chances>); np.random.choice(9, p=<chances>); random.choices(range(9), <chances>)[0]
        ; max(range(9), key=lambda a: <vector>[a]); min(range(9), key=lambda a: (a % 3, <float>))""",
    "int": """i; self.n; me.generation; len(me.links); 2; -3; 7; <action>; self.counts[<action>]
        :: <int> + <int>; <int> - <bool>; <int> * <int>; <int> // 3; <int> % -4; 17 // (<int> or 1); -<int>; ~<int>
        ; <int> ** 2; abs(<int>); <int> << 2; <int> >> 1; <int> & <int>; <int> ^ 5; int(<float>); round(<float>)
        ; math.floor(<float>); math.ceil(<float>); len(<list>); sum(<list>); max(<list>, default=0); <list>.count(<int>)
        ; (<list> + [1])[-1]; <int> if <bool> else <int>; min(<int>, <int>); <mask>.sum(); np.count_nonzero(<vector>)
        ; self.rng.choice(<list> + [3]); random.choice([5, *<list>]); len(<set>); Counter(<list>)[<int>]
        ; next((k for k in <list> if k > <int>), -1); sum(link.degree for link in me.links if link.played != <maybe>)
        ; <integers>[<action>]; <integers>.max(); np.sum(<integers>); random.randint(-2, 40); int(<bool> + <bool>)
        ; np.searchsorted(np.sort(<vector>), <float>); self.rng.binomial(<int> % 50, 0.3)
        ; int(np.argwhere(<mask>).sum())""",
    "float": """x; self.x; me.reward; me.cumulative_payoff; 0.1; -2.5; self.rng.random(); random.random()
        ; v[<action>]; np.random.rand(); me.observation[1]
        :: <float> + <float>; <float> * <int>; <int> - <float>; <int> / 7; <float> / (<float> or 3); <float> // 0.3
        ; <float> % -0.7; <float> ** 2; abs(<float>) ** 0.3; 2 ** -(<int> % 3); -<float>; max(<float>, <int>)
        ; round(<float>, 1); math.exp(min(<float>, 3)); math.log(1 + abs(<float>)); math.sqrt(abs(<float>))
        ; np.tanh(<float>); np.exp(-abs(<float>)); np.clip(<float>, -1, 1); float(<bool>); self.helper(<int>, <float>)
        ; <vector>.sum(); np.mean(<vector>); <vector>.std(); <vector>.max(); np.prod(<vector>[:3]); <matrix>.sum()
        ; <vector> @ <vector>; np.dot(<vector>, <vector>); <matrix>[<action>, <action>]; np.median(<vector>)
        ; sum(k / 3 for k in <list>); sum(<vector>); sum([<float>, <int>, <float>, 0.1]); np.mean(<list> + [1])
        ; self.table[<key>]; self.table.get(<key>, <float>); sum(self.table.values()); <float> if <bool> else <int>
        ; self.rng.normal(<float>, 2); self.rng.beta(1 + <int> % 3, 0.5 + <int> % 4); self.rng.uniform(-1, 3)
        ; random.gauss(<float>, 2); np.random.normal(); self.rng.gamma(2.5); random.uniform(<float>, 1)
        ; sum(self.trust[link] * link.reward for link in me.links); self.rng.exponential(); self.rng.laplace()
        ; np.linalg.norm(<vector>); expit(<float>); np.logaddexp.reduce(<vector>); np.float32(<float>) * <float>""",
    "bool": """True; False; self.last is None; me.reward > 0; self.q[1] > 0; bool(me.links)
        :: <int> < <float>; <float> >= <float>; <int> == <int>; <maybe> == <maybe> == <int>; <maybe> != <int>
        ; not <list>; <bool> and <bool>; <bool> or <bool>; <bool> & <bool>; <bool> ^ <bool>; <int> < <int> <= <int>
        ; <int> in <list>; <maybe> not in (1, None); <key> in self.table; <int> in <set>; <list> < <list>
        ; <list> == <list>; <mask>.any(); np.all(<mask>); any(self.rng.random() < 0.3 for _ in <list>)
        ; all(k > <int> for k in <list>); np.isclose(<float>, <float>); <set> <= <set>; <key> == <key>""",
    "maybe": "None; me.played; self.last; <action> :: (me.links[0].played if me.links else None); <bool> and <action>",
    "key": "1; 1.0; 'a'; <maybe>; (me.behavior, me.played) :: <int>; (<int>, <bool>); tuple(<list>); <float>",
    "list": """s; self.items; []; [link.behavior for link in me.links]; list(self.recent)
        :: [<int>, <int>]; <list> + <list>; <list> * 2; <list>[1:]; <list>[::-2]; <list>[<int>:<int>]
        ; sorted(<set>); sorted(<list>); sorted(<list>, key=lambda k: k % 3, reverse=bool(<bool>))
        ; [k + <int> for k in <list> if k != <int>]
        ; list(reversed(<list>)); [a * b for a, b in zip(<list>, <list>)]; [a - b for a, b in enumerate(<list>)]
        ; [k for k, _ in Counter(<list>).most_common(<int> % 3)]; list({k: 1 for k in <list>}); <integers>.tolist()
        ; list(set(abs(k) * 3 for k in <list>)); list(range(<int> % 5, <int> % 7, -1)); list(np.flatnonzero(<mask>))
        ; random.sample(range(30), 4); random.sample(range(9), 3); list(self.rng.choice(12, 5, replace=False))
        ; [*np.unique(<integers>, return_counts=True)[1]]; list(np.unique(<integers>)); heapq.nlargest(2, <list>)
        ; [sum(row) for row in zip(*[(k, 1) for k in <list>])]
        ; [a - b for a, b in itertools.product(<list>, (1, 2))]""",
    "set": "self.group; {1, 2} :: set(<list>); <set> | <set>; <set> & <set>; <set> - <set>; {k % 4 for k in <list>}",
    "vector": """v; self.q; np.ones(9); TABLE[<action>]; self.grid[:, <action>]; self.rng.random(9); self.q[::-1]
        :: <vector> + <vector>; <vector> * <float>; <int> - <vector>; <vector> / <vector>; <vector> ** 2; -<vector>
        ; abs(<vector>) ** 0.7; np.exp(-abs(<vector>)); np.sqrt(abs(<vector>)); np.maximum(<vector>, <float>)
        ; np.where(<mask>, <vector>, <int>); <integers> / 2; <matrix> @ <vector>; <vector>.dot(<matrix>)
        ; <vector> % 0.4
        ; <matrix>.sum(axis=0); <matrix>.mean(axis=1); <matrix>.max(axis=0); np.cumsum(<vector>); np.sort(<vector>)
        ; <vector>[<integers> % 9]; np.array([<float> for _ in range(9)]); np.round(<vector>, 1); <vector>.copy()
        ; self.rng.normal(<vector>); self.rng.dirichlet(<chances> * 9); self.rng.permutation(<vector>)
        ; np.concatenate([<vector>[4:], <vector>[:4]]); np.clip(<vector>, 0, <float>); me.observation[:9] * <float>
        ; softmax(<vector>); <vector>.astype(np.float32); <matrix>.T @ <vector>; np.dot(<matrix>.T, <vector>)""",
    "integers": """self.counts; np.arange(9); self.rng.integers(5, size=9)
        :: <integers> * <int>; <integers> // 2; <mask> + <integers>; <mask>.astype(int); np.argsort(<vector>)
        ; np.bincount([k % 9 for k in <list>], minlength=9); <matrix>.argmax(axis=1); np.full(9, <int>)""",
    "mask": "self.q > 0 :: <vector> > <float>; <integers> == <int>; <mask> & <mask>; <mask> + <mask>; ~<mask>",
    "matrix": """self.grid; TABLE; np.eye(9)
        :: <matrix> * <vector>; <matrix> - <vector>[:, None]; np.outer(<vector>, <vector>); <matrix>.T.copy()""",
    "chances": "np.ones(9) / 9; np.arange(1, 10) / 45",
    "statement": """self.log.append(<int>); self.log.append(<float>); self.log.append(<bool>); self.log.append(<list>)
        ; self.log.append(<vector>); self.log.append((<key>, <integers>, <mask>)); self.log.append(<matrix>)
        ; i = <int>; x = <float>; v = <vector>; s = <list>; x += <float>; i, self.n = self.n, <int>; self.n *= <int>
        ; self.x = <float>; self.last = <maybe>; self.q = <vector> + 0; self.q += <vector>; self.q[1:] = self.q[:-1]
        ; self.q[<action>] -= <float>; self.q[<mask>] = <float>; self.counts[<action>] += <int>; v = v * <float>
        ; self.grid[<action>] = <vector>; self.grid[:, <action>] *= 0.5; self.counts[[1, 1, 2]] += 1
        ; np.add.at(self.q, [1, 1], 2)
        ; self.items = <list>[:9]; s.append(<int>); s += <list>[:3]; s.insert(<int>, <int>); s.sort(); del s[:<int>]
        ; s[1:2] = <list>[:3]; s.reverse(); i = s.pop() if s else 0; random.shuffle(s); self.rng.shuffle(self.q)
        ; self.recent.extend(<list>); self.recent.appendleft(<int>); self.recent and self.recent.popleft()
        ; self.table[<key>] += <float>; self.table.pop(<key>, 0); self.table.setdefault(<key>, <int>)
        ; self.group.add(<int>); self.group.discard(<int>); self.group |= <set>; self.log.append(<list>[<int>])
        ; for link in me.links: self.trust[link] += <float>; for link in me.links: self.seen[link] += <vector>
        :: if <bool>:<block>; if <bool>:<block><else>; for i in list(<list>)[:4]:<block><break>
        ; for k in range(<int> % 4):<block><break><else>""",
}


def _options(sort):
    parts = [[each.strip() for each in part.split(";")] for part in GRAMMAR[sort].split(" :: ")]
    return parts[0], parts[-1]


def _drawn(rng, sort, depth, indent=""):
    if sort in ("block", "else", "break"):
        lines = [_drawn(rng, "statement", depth, indent + "    ") for _ in range(rng.randint(1, 2))]
        lines = [f"if {_drawn(rng, 'bool', 1)}: {rng.choice(['break', 'continue'])}"] if sort == "break" else lines
        return f"\n{indent}else:" * (sort == "else") + "".join(f"\n{indent}    {line}" for line in lines)
    is_statement = sort == "statement"
    template = rng.choice(_options(sort)[depth > is_statement and rng.random() < (0.2 if is_statement else 0.7)])
    text = re.sub(r"<(\w+)>", lambda found: _drawn(rng, found[1], depth - 1, indent), template)
    return text if is_statement else f"({text})"


def source_of(seed, n_statements=3):
    rng, indent = random.Random(seed), " " * 8
    act, learn = ("\n".join(indent + _drawn(rng, "statement", 3, indent) for _ in range(n_statements)) for _ in "al")
    start = rng.choice(["0", "0.5", "rng.random()", "random.random()"])
    return CLASS.format(act=act, learn=learn, int=_drawn(rng, "int", 1), start=start)


def strictly(value):
    """What it holds, with all types and all digits."""
    if isinstance(value, list | tuple | deque):
        return type(value).__name__, [strictly(item) for item in value]
    if isinstance(value, dict):
        return [(strictly(key), strictly(item)) for key, item in value.items()]
    if isinstance(value, np.ndarray):
        return str(value.dtype), repr((value + 0).tolist())  # Which zero `max` finds, 0 or -0, is not defined.
    if isinstance(value, np.random.Generator):
        return value.integers(2**20, size=3).tolist()
    if isinstance(value, set):
        return sorted(map(int, value))
    return None if isinstance(value, LinkValues) else (type(value).__name__, repr(value or abs(value or 0)))


def outcome(kind):
    try:
        result = gcl_env.run(kind, **WORLD)
    except Exception as error:
        return error
    return result.shares.tobytes(), [strictly(dict(sorted(vars(each).items()))) for each in result.learners[-1].agents]


def verdict(source):
    """Whether the class "plays" alike in both forms, "fails" in both or "is refused". Anything else is a fault."""
    file, namespace = f"<generated {hash(source)}>", {"__name__": "generated"}
    linecache.cache[file] = len(source), None, source.splitlines(True), file
    with warnings.catch_warnings(action="ignore"):
        exec(compile(source, file, "exec"), namespace)
        plain = outcome(namespace["Generated"])
        compiled = outcome(gcl_env.compiled(namespace["Generated"]))
    if isinstance(plain, Exception):
        return "fails" if isinstance(compiled, Exception) else f"only the plain class raises {plain!r}"
    if isinstance(compiled, Exception):
        return "is refused" if isinstance(compiled, CompileError) else f"only compiled code raises {compiled!r}"
    return "plays" if plain == compiled else "differs"
