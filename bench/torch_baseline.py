"""The fastest batched inference that we could write in PyTorch, on Bernoulli trees.

It is the method of baselines.Inside, laid out so that no matrix product needs a copy. The elementwise steps
are fused by torch.compile, and each call is replayed as one CUDA graph.
"""

import math

import torch

torch._dynamo.config.recompile_limit = 64
fused = torch.compile(dynamic=True)


@fused
def weighed(children, powers, other_powers):
    power = powers + other_powers
    top = power.amax(1)
    return children * torch.exp2(power - top[:, None])[..., None], top


@fused
def rescaled(values, power):
    excess = values.amax(1).log2().floor()
    return values * torch.exp2(-excess)[:, None], power + excess


@fused
def halves(values):
    """Two bfloat16 that sum to 16 bits of each value. Inductor would drop a plain cast there and back."""
    high = (values.view(torch.int32) + 0x8000 & -0x10000).view(torch.float32)
    return high.bfloat16(), (values - high).bfloat16()


def rule_product(rules, arithmetic):
    """pairs @ rules, in "float32", "tf32", "float64", or "split" into three products of bfloat16."""
    if arithmetic != "split":
        return lambda pairs: pairs @ rules
    N = rules.shape[1]
    parts = max(N * N // 4096, 1)  # tensor cores round towards 0, so a longer sum would lose precision
    high, low = (half.view(parts, -1, N) for half in halves(rules))
    both = torch.cat([high, low], 2)

    def product(pairs):
        first, second = (half.view(len(pairs), parts, -1).transpose(0, 1) for half in halves(pairs))
        large = torch.bmm(first, both, out_dtype=torch.float32).view(parts, -1, 2, N).sum((0, 2))
        return large + torch.bmm(second, high, out_dtype=torch.float32).sum(0)

    return product


class Inside:
    """Sentences are a (batch, length) tensor on the card."""

    def __init__(self, M, O, root, p, arithmetic):
        self.dtype = torch.float64 if arithmetic == "float64" else torch.float32
        self.arithmetic, self.N = arithmetic, len(M)
        M, O, root = (torch.as_tensor(table, device="cuda") for table in ((1 - p) * M, p * O, root))
        closure = torch.linalg.inv(torch.eye(self.N, device="cuda") - M.sum(2))
        self.closure, self.words, self.root = (t.to(self.dtype).contiguous() for t in (closure, O.T, root))
        self.rules, self.turned = (
            rule_product(M.permute(order).reshape(-1, self.N).to(self.dtype).contiguous(), arithmetic)
            for order in ((1, 2, 0), (1, 0, 2))
        )

    def _join(self, left, left_powers, right, right_powers, rules):
        left, top = weighed(left, left_powers, right_powers)
        return rules(torch.bmm(left.transpose(1, 2), right).flatten(1)), top

    def _chart(self, sentences):
        """Cells by [start and sentence, width - 1] and by [end and sentence, length - width]."""
        torch.backends.cuda.matmul.allow_tf32 = self.arithmetic == "tf32"
        B, n = sentences.shape
        left, right = torch.empty((2, n * B, n, self.N), dtype=self.dtype, device="cuda")
        left_powers, right_powers = torch.empty((2, n * B, n), dtype=self.dtype, device="cuda")
        cells = self.words[sentences.T.flatten()], left_powers.new_zeros(n * B)
        for w in range(1, n + 1):
            starts, ends = slice((n - w + 1) * B), slice((w - 1) * B, None)
            if w > 1:
                first, second = (starts, slice(w - 1)), (ends, slice(n - w + 1, n))
                cells = self._join(
                    left[first], left_powers[first], right[second], right_powers[second], self.rules
                )
            values, power = rescaled(*cells)
            left[starts, w - 1] = right[ends, n - w] = values
            left_powers[starts, w - 1] = right_powers[ends, n - w] = power
        return left, left_powers, right, right_powers

    def log_prob(self, sentences):
        left, powers, _, _ = self._chart(sentences)
        B = len(sentences)
        return (left[:B, -1] @ self.root).double().log() + math.log(2) * powers[:B, -1].double()

    def next_token(self, sentences):
        left, left_powers, right, right_powers = self._chart(sentences)
        B, n = sentences.shape
        due, powers = left.new_empty((B, n + 1, self.N)), left.new_zeros((B, n + 1))
        due[:, 0] = self.root @ self.closure
        for j in range(1, n + 1):
            done = slice((j - 1) * B, j * B), slice(n - j, n)
            values, top = self._join(right[done], right_powers[done], due[:, :j], powers[:, :j], self.turned)
            due[:, j], powers[:, j] = rescaled(values @ self.closure, top)
        ends = (left[:B] @ self.root) * torch.exp2(left_powers[:B] - powers[:, 1:])
        rows = torch.cat([due @ self.words.T, torch.nn.functional.pad(ends, (1, 0))[..., None]], 2)
        return rows / rows.sum(2, keepdim=True)


def replayed(method, sentences, size):
    """A job that runs `method` on an array of sentences, in batches whose size divides their number."""
    batch = torch.as_tensor(sentences[:size], device="cuda")
    method(batch)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = method(batch)

    def job():
        results = []
        for part in torch.as_tensor(sentences, device="cuda").split(size):
            batch.copy_(part)
            graph.replay()
            results.append(result.clone())
        torch.cuda.synchronize()
        return results

    return job
