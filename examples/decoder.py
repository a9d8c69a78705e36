"""Times a tensor-parallel, Llama-shaped decoder with random weights, in CUDA graphs.

    torchrun --nproc-per-node 4 examples/decoder.py

Each step decodes one token for every sequence of the batch. The tokens are given rather than
sampled, so that two runs can be compared with --save and --compare.
"""

import argparse
import os
import statistics
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch.nn import functional

HEAD_SIZE = 128
KV_HEADS = 8
VOCABULARY = 32768
CONTEXT = 128
MOST_LAYERS = 80
DTYPE = torch.bfloat16
# Of the logits' norm. Rounding stays well below it, and one lost summand goes well above.
TOLERANCE = 0.05


def feed_forward_size(hidden: int) -> int:
    return hidden * 7 // 2


def weight(outputs: int, inputs: int, fan_in: int) -> torch.Tensor:
    return torch.empty(outputs, inputs, dtype=DTYPE).normal_(std=fan_in**-0.5)


def normalized(x: torch.Tensor) -> torch.Tensor:
    return functional.rms_norm(x, x.shape[-1:])


def summed(x: torch.Tensor) -> torch.Tensor:
    dist.all_reduce(x)
    return x


class Position:
    """What every layer needs to know about the token's place."""

    def __init__(self, index: torch.Tensor) -> None:
        angles = index * 10000.0 ** (torch.arange(0, HEAD_SIZE, 2) / -HEAD_SIZE)
        self.index = index
        self.cos = angles.cos().repeat(2).to(DTYPE)
        self.sin = torch.cat((-angles.sin(), angles.sin())).to(DTYPE)
        self.mask = torch.where(torch.arange(CONTEXT) <= index, 0, -torch.inf).to(DTYPE)

    def rotate(self, heads: torch.Tensor) -> torch.Tensor:
        return torch.addcmul(heads * self.cos, heads.roll(HEAD_SIZE // 2, -1), self.sin)


class Layer:
    """One rank's share of the heads and of the feed-forward columns."""

    def __init__(self, hidden: int, ranks: int, most_sequences: int) -> None:
        self.kv_heads = KV_HEADS // ranks
        inner = feed_forward_size(hidden)
        self.qkv = weight((hidden + 2 * KV_HEADS * HEAD_SIZE) // ranks, hidden, hidden)
        self.out = weight(hidden, hidden // ranks, hidden)
        self.gate_up = weight(2 * inner // ranks, hidden, hidden)
        self.down = weight(hidden, inner // ranks, inner)
        self.cache = torch.zeros(2, most_sequences, self.kv_heads, CONTEXT, HEAD_SIZE, dtype=DTYPE)

    def attend(self, x: torch.Tensor, position: Position) -> torch.Tensor:
        batch = len(x)
        heads = functional.linear(x, self.qkv).view(batch, self.kv_heads, -1, HEAD_SIZE)
        rotated = position.rotate(heads[:, :, :-1])
        keys, values = self.cache[:, :batch]
        keys.index_copy_(2, position.index, rotated[:, :, -1:])
        values.index_copy_(2, position.index, heads[:, :, -1:])
        scores = torch.add(position.mask, rotated[:, :, :-1] @ keys.mT, alpha=HEAD_SIZE**-0.5)
        return functional.linear((scores.softmax(-1) @ values).view(batch, -1), self.out)

    def __call__(self, x: torch.Tensor, position: Position) -> torch.Tensor:
        x = x + summed(self.attend(normalized(x), position))
        gate, up = functional.linear(normalized(x), self.gate_up).chunk(2, -1)
        return x + summed(functional.linear(functional.silu(gate) * up, self.down))


class Decoder:
    """Each rank has a slice of the vocabulary, for both the embedding and the logits."""

    def __init__(self, hidden: int, layers: int, most_sequences: int) -> None:
        ranks = dist.get_world_size()
        torch.manual_seed(dist.get_rank())
        self.words = weight(VOCABULARY // ranks, hidden, 1)
        self.layers = [Layer(hidden, ranks, most_sequences) for _ in range(layers)]

    def __call__(self, tokens: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
        is_own = tokens // len(self.words) == dist.get_rank()
        x = summed(self.words[tokens % len(self.words)] * is_own[:, None])
        position = Position(index)
        for layer in self.layers:
            x = layer(x, position)
        return functional.linear(normalized(x), self.words)


def layers_that_fit(hidden: int, most_sequences: int) -> int:
    """From the GPU's size rather than its free memory, so that every run agrees."""
    gpus = min(dist.get_world_size(), torch.cuda.device_count())
    room = 0.7 * gpus * torch.cuda.get_device_properties(0).total_memory
    kv_size = 2 * KV_HEADS * HEAD_SIZE
    weights = hidden * (2 * hidden + kv_size + 3 * feed_forward_size(hidden))
    layer_bytes = (weights + most_sequences * CONTEXT * kv_size) * DTYPE.itemsize
    return max(1, min(MOST_LAYERS, int(room / layer_bytes)))


def decode(decoder: Decoder, batch: int, steps: int) -> tuple[float, torch.Tensor]:
    """The median tokens per second of three passes, and this rank's last logits."""
    torch.manual_seed(batch)
    tokens = torch.randint(VOCABULARY, (CONTEXT, batch))
    index = torch.zeros(1, dtype=torch.int64)
    decoder(tokens[0], index)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        logits = decoder(tokens[index][0], index)
        index += 1

    rates = []
    for _ in range(3):
        index.zero_()
        graph.replay()
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(steps):
            graph.replay()
        torch.cuda.synchronize()
        rates.append(batch * steps / (time.perf_counter() - start))
    result = logits.float().cpu()
    graph.reset()
    return statistics.median(rates), result


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--hidden", type=int, default=8192, help="a multiple of 1024 (8192)")
    parser.add_argument("--layers", type=int, help=f"(as many as fit, up to {MOST_LAYERS})")
    parser.add_argument("--batch", type=int, nargs="+", default=[1, 8, 64], help="(1 8 64)")
    parser.add_argument("--steps", type=int, default=32, help="in each timed pass (32)")
    parser.add_argument("--save", type=Path, help="a file for the last logits")
    parser.add_argument("--compare", type=Path, help="fail unless they agree with that file's")
    options = parser.parse_args()
    if os.environ.get("WORLD_SIZE") not in ("1", "2", "4", "8"):
        parser.error("start it through torchrun, with 1, 2, 4 or 8 ranks")
    if options.hidden <= 0 or options.hidden % (KV_HEADS * HEAD_SIZE) != 0:
        parser.error("--hidden must be a positive multiple of 1024")
    if not 0 < options.steps < CONTEXT:
        parser.error(f"--steps must be from 1 to {CONTEXT - 1}")
    if min(options.batch) < 1 or (options.layers is not None and options.layers < 1):
        parser.error("--batch and --layers must be positive")
    if options.compare and not options.compare.is_file():
        parser.error(f"there is no file {options.compare}")
    return options


def agrees(results: dict[str, torch.Tensor], path: Path) -> bool:
    saved = torch.load(path, weights_only=True)
    agreed = True
    for case, logits in results.items():
        if case not in saved:
            sys.exit(f"{path} has no logits for {case}")
        difference = float((logits - saved[case]).norm() / saved[case].norm())
        print(f"{case}: the logits differ by {difference:.2%}")
        agreed &= difference <= TOLERANCE
    return agreed


def main() -> None:
    options = parse_options()
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    dist.init_process_group("nccl")
    is_first = dist.get_rank() == 0
    layers = options.layers or layers_that_fit(options.hidden, max(options.batch))
    model = f"{dist.get_world_size()} ranks, hidden {options.hidden}, {layers} layers"
    results = {}
    with torch.device("cuda"):
        decoder = Decoder(options.hidden, layers, max(options.batch))
        for batch in options.batch:
            case = f"{model}, batch {batch}, {options.steps} steps"
            rate, results[case] = decode(decoder, batch, options.steps)
            if is_first:
                print(f"{case}: {rate:.1f} tokens/s", flush=True)
    dist.destroy_process_group()

    if is_first and options.save:
        torch.save(results, options.save)
    if is_first and options.compare and not agrees(results, options.compare):
        sys.exit("the logits differ by more than rounding")


if __name__ == "__main__":
    main()
