"""Train a tiny transformer on a random language, and plot its loss against the least that any model can have.

    python examples/train_transformer.py --out loss.png

It needs the torch extra, and takes a few minutes on one core.
"""

import argparse
from itertools import islice

import torch
from torch import Tensor, nn

import randlang as rl
from randlang.plots.style import figure_format, new_figure, save_figure
from randlang.torch import IGNORE, SentenceDataset

CONTEXT = 16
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


def train(
    model: nn.Module, language: rl.Language, held_out: dict, steps: int, seed: int
) -> dict[int, Tensor]:
    """The held-out losses after a growing number of training tokens. No sentence is drawn twice."""
    data = SentenceDataset(language, batch_size=64, context=CONTEXT, seed=seed, first=HELD_OUT, threads=1)
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps + 1, pct_start=0.05)
    checkpoints = {round(steps ** (i / 20)) for i in range(21)}
    history, tokens = {}, 0
    for step, batch in enumerate(islice(data.loader(), steps), start=1):
        loss = nn.functional.cross_entropy(model(batch["inputs"]).flatten(0, 1), batch["targets"].flatten())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        tokens += int((batch["targets"] != IGNORE).sum())
        if step in checkpoints:
            history[tokens] = losses(model, held_out)
            print(
                f"step {step}: loss {history[tokens][held_out['targets'] != IGNORE].mean():.4f}", flush=True
            )
    return history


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=10_000, help="batches of 64 sentences (default: 10000)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--out", default="loss.png")
    args = parser.parse_args()
    if args.steps < 1:
        parser.error("--steps must be at least 1")
    figure_format(args.out)
    torch.manual_seed(args.seed)
    torch.set_num_threads(args.threads)

    grammar = rl.Grammar.random(N=16, x=0.02, T=32, y=0.02, seed=args.seed)
    language = rl.Language(grammar, trees=rl.Balanced(depth=4), root="uniform")
    held_out = SentenceDataset(
        language, batch_size=HELD_OUT, context=CONTEXT, seed=args.seed, next_token=True, threads=args.threads
    ).batch(0)
    used = held_out["targets"] != IGNORE
    floor = torch.special.entr(held_out["next_token"]).sum(-1)

    model = Transformer(language.vocabulary_size + 1)
    history = train(model, language, held_out, args.steps, args.seed)
    plot(history, floor, used, args.out)
    print(f"exact floor: {floor[used].mean():.4f} nats per token; the plot is in {args.out}")


if __name__ == "__main__":
    main()
