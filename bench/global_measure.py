"""Global sampling at N = 40 against batched NumPy, on one thread; and the cost of the exact quantities."""

import harness  # isort: skip

import numpy as np

import randlang as rl


class NumpyGlobal:
    """Belief propagation and backward sampling on a whole forest at once, in single precision.

    All branchings of one height are one matrix product, and equal subtrees share their message.
    """

    def __init__(self, grammar):
        self.N = N = grammar.N
        X, Y = grammar.log_weights(), grammar.log_word_weights()
        self.M = np.exp(X - X.max()).astype(np.float32)
        self.flat = np.ascontiguousarray(self.M.reshape(N, -1).T)
        O = np.exp(Y - Y.max())
        self.leaf, self.words = (O.sum(1) / O.sum(1).max()).astype(np.float32), self.cumulative(O)

    @staticmethod
    def cumulative(rows):
        sums = rows.cumsum(1, dtype=float)
        return sums / sums[:, -1:] + np.arange(len(rows))[:, None]

    @staticmethod
    def search(table, heads, rng):
        found = table.ravel().searchsorted(heads + rng.random(len(heads))) - heads * table.shape[1]
        return np.minimum(found, table.shape[1] - 1)

    @staticmethod
    def pick(weights, rng):
        sums = weights.cumsum(1)
        return (sums < sums[:, -1:] * rng.random((len(sums), 1), np.float32)).sum(1)

    def join(self, left, right):
        out = ((left[:, :, None] * right[:, None, :]).reshape(len(left), -1)) @ self.flat
        return out / out.max(1, keepdims=True)

    def balanced(self, sentences, depth, rng):
        messages = [self.leaf[None]]
        for _ in range(depth - 1):
            messages.append(self.join(messages[-1], messages[-1]))
        level = np.zeros(sentences, int)
        for (below,) in reversed(messages):
            table = self.cumulative((self.M * below[:, None] * below).reshape(self.N, -1))
            level = np.stack(np.divmod(self.search(table, level, rng), self.N), 1).ravel()
        return self.search(self.words, level, rng)

    def forest(self, plan, rng, tile=256):
        messages = np.empty((len(plan.kinds), self.N), np.float32)
        messages[0] = self.leaf
        for start, end in zip(plan.heights, plan.heights[1:], strict=False):
            for i in range(start, end, 4 * tile):
                part = slice(i, min(i + 4 * tile, end))
                messages[part] = self.join(*messages[plan.kinds[part].T])
        symbols = np.zeros(len(plan.kind), int)
        for nodes in plan.levels:
            for i in range(0, len(nodes), tile):
                node = nodes[i : i + tile]
                rules, (left, right) = self.M[symbols[node]], messages[plan.kinds[plan.kind[node]].T]
                b = self.pick((rules @ right[:, :, None])[:, :, 0] * left, rng)
                symbols[node + 1] = b
                symbols[plan.right[node]] = self.pick(rules[np.arange(len(b)), b] * right, rng)
        return self.search(self.words, symbols[plan.kind == 0], rng)


class Plan:
    """The index arrays of a forest. The baseline is given them, and its trees, for free."""

    def __init__(self, shapes):
        self.right, kind, stack = np.zeros(len(shapes), int), [0] * len(shapes), []
        numbers, heights = {None: 0}, [0]
        for i in reversed(range(len(shapes))):
            if shapes[i]:
                left, self.right[i] = stack.pop(), stack.pop()
                pair = kind[left], kind[self.right[i]]
                if pair not in numbers:
                    numbers[pair] = len(heights)
                    heights.append(1 + max(heights[pair[0]], heights[pair[1]]))
                kind[i] = numbers[pair]
            stack.append(i)
        order = np.argsort(heights, kind="stable")
        rank, heights = np.argsort(order), np.sort(heights)
        self.kind, self.kinds = rank[kind], rank[np.array([(0, 0), *list(numbers)[1:]])[order]]
        self.heights = heights.searchsorted(np.arange(1, heights[-1] + 2))
        self.levels, nodes = [], np.array(stack)
        while len(nodes := nodes[self.kind[nodes] > 0]):
            self.levels.append(nodes)
            nodes = np.concatenate([nodes + 1, self.right[nodes]])


def compare(x, trees, tokens):
    """Both sides build their tables within the time. The word frequencies must agree."""
    grammar, rng = rl.Grammar.random(40, x=x, T=27, y=0.5, seed=1), np.random.default_rng(0)

    def ours(**options):
        return rl.Language(grammar, trees=trees, measure="global").sample(tokens=tokens, threads=1, **options)

    corpus = ours(derivations=True)
    plan = None if isinstance(trees, rl.Balanced) else Plan(corpus.shapes)

    def theirs():
        baseline = NumpyGlobal(grammar)
        return baseline.forest(plan, rng) if plan else baseline.balanced(len(corpus), trees.depth, rng)

    gap = np.abs(np.bincount(theirs(), minlength=27) - np.bincount(corpus.tokens, minlength=27)).sum()
    assert gap < 0.05 * tokens
    fast, slow = harness.best_times(ours, theirs, repeats=3)
    detail = f"{1e9 * fast / tokens:.0f} against {1e9 * slow / tokens:.0f} ns a word"
    harness.report(
        f"global sampling, x = {x}, {type(trees).__name__}", slow / fast, at_least=2, detail=detail
    )


def costs(x):
    lang = rl.Language(rl.Grammar.random(40, x=x, T=27, seed=1), measure="global")
    corpus = lang.sample(tokens=1e5, derivations=True)
    jobs = {
        "sample 1e5 words": lambda: lang.sample(tokens=1e5, threads=1),
        "thermodynamics of 1e5 words": lambda: lang.thermodynamics(corpus, threads=1),
        "log_partition, m = 200, l = 3000": lambda: lang.log_partition(sentences=200, tokens=3000, threads=1),
        "saddle_point, l / m = 15": lambda: lang.saddle_point(sentences=200, tokens=3000),
    }
    for name, seconds in zip(jobs, harness.best_times(*jobs.values(), repeats=2), strict=True):
        harness.report(f"x = {x}: {name}", 1e3 * seconds, unit="ms")


if __name__ == "__main__":
    for x in (0.03, 1):
        compare(x, rl.Bernoulli(), 200_000)
        compare(x, rl.FixedLength(32), 200_000)
        compare(x, rl.Balanced(6), 2_000_000)
    for x in (0.1, 1e-4):
        costs(x)
