"""Train a tiny transformer on a random language, and plot its loss against the least that any model can have.

    python examples/train_transformer.py --out loss.png

It needs the torch extra, and takes a few minutes on one core.
"""

import argparse
from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor, nn

import randlang as rl
from randlang.plots.style import figure_format, new_figure, save_figure
from randlang.torch import IGNORE, SentenceDataset

CONTEXT = 16
BATCH_SIZE = 64
HELD_OUT = 2000


class Transformer(nn.Module):
    def __init__(self, tokens: int, width: int = 64, layers: int = 2) -> None:
        super().__init__()
        self.embed = nn.Embedding(tokens, width)
        self.places = nn.Parameter(torch.randn(CONTEXT, width))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, 4, 2 * width, dropout=0, batch_first=True, norm_first=True)
            for _ in range(layers)
        )
        self.read = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, tokens))

    def forward(self, inputs: Tensor) -> Tensor:
        length = inputs.shape[1]
        mask = nn.Transformer.generate_square_subsequent_mask(length)
        state = self.embed(inputs) + self.places[:length]
        for layer in self.layers:
            state = layer(state, mask, is_causal=True)
        return self.read(state)


@torch.no_grad()
def losses(model: nn.Module, batch: dict) -> Tensor:
    """The model's cross-entropy with the true law at each position: the floor plus a KL divergence."""
    return -(batch["next_token"] * model(batch["inputs"]).log_softmax(-1)).sum(-1)


def held_out_batch(language: rl.Language, seed: int) -> dict:
    return SentenceDataset(language, batch_size=HELD_OUT, context=CONTEXT, seed=seed, next_token=True).batch(
        0
    )


def train(model: nn.Module, language: rl.Language, steps: int, seed: int, stops: int = 20) -> Iterator[int]:
    """Trains on the sentences that follow the held-out ones, and stops at ever rarer steps to yield them."""
    data = SentenceDataset(
        language, batch_size=BATCH_SIZE, context=CONTEXT, seed=seed, first=HELD_OUT, threads=1
    )
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps + 1, pct_start=0.05)
    checkpoints = {round(steps ** (i / stops)) for i in range(stops + 1)}
    for step, batch in enumerate(islice(data.loader(), steps), start=1):
        loss = nn.functional.cross_entropy(model(batch["inputs"]).flatten(0, 1), batch["targets"].flatten())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step in checkpoints:
            yield step


def plot(history: dict[int, Tensor], floor: Tensor, used: Tensor, path: str) -> None:
    tokens = list(history)
    with new_figure(8, 3.2) as figure:
        left, right = figure.subplots(1, 2)
        left.semilogx(tokens, [loss[used].mean() for loss in history.values()], "o-", label="transformer")
        left.axhline(floor[used].mean(), color="black", linestyle="--", label="exact floor")
        left.set(xlabel="training tokens", ylabel="held-out loss (nats per token)")
        for seen in tokens[-1], tokens[2 * len(tokens) // 3], tokens[len(tokens) // 2]:
            right.plot(history[seen].sum(0) / used.sum(0), "o-", label=f"after {seen:,} tokens")
        right.plot(floor.sum(0) / used.sum(0), "k--", label="exact floor")
        right.set(xlabel="words of context", ylabel="held-out loss (nats)", xticks=range(0, CONTEXT, 3))
        right.set_ylim(bottom=0)
        left.legend()
        right.legend(loc="lower left", ncols=2)
        save_figure(figure, path)


def start(description: str, steps: int, out: str) -> argparse.Namespace:
    """Reads the options, and sets PyTorch up with them."""
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument(
        "--steps", type=int, default=steps, help=f"batches of {BATCH_SIZE} (default: {steps})"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--out", default=out)
    args = parser.parse_args()
    if args.steps < 1:
        parser.error("--steps must be at least 1")
    figure_format(args.out)
    torch.manual_seed(args.seed)
    torch.set_num_threads(args.threads)
    return args


def main() -> None:
    args = start(__doc__, 10_000, "loss.png")
    grammar = rl.Grammar.random(N=16, x=0.02, T=32, y=0.02, seed=args.seed)
    language = rl.Language(grammar, trees=rl.Balanced(depth=4), root="uniform")
    held_out = held_out_batch(language, args.seed)
    used = held_out["targets"] != IGNORE
    floor = torch.special.entr(held_out["next_token"]).sum(-1)

    model, history = Transformer(language.vocabulary_size + 1), {}
    for step in train(model, language, args.steps, args.seed):
        history[step * BATCH_SIZE * CONTEXT] = found = losses(model, held_out)
        print(f"step {step}: loss {found[used].mean():.4f}", flush=True)
    plot(history, floor, used, args.out)
    print(f"exact floor: {floor[used].mean():.4f} nats per token; the plot is in {args.out}")


if __name__ == "__main__":
    main()
