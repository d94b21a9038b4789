"""Phonara's networks as a PyTorch user would write them, on padded and masked batches.

`python twins.py JOB` does a job of the `steps` example, and answers in the same form.
"""

import json
import math
import resource
import sys
import time
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence, pad_sequence

Piece = dict[str, Any]


def padded(sequences: list[Tensor]) -> tuple[Tensor, Tensor]:
    return pad_sequence(sequences, batch_first=True), torch.tensor([len(s) for s in sequences])


def inside(lengths: Tensor) -> Tensor:
    return torch.arange(int(lengths.max()))[None] < lengths[:, None]


def is_even(lengths: Tensor) -> bool:
    return bool((lengths == lengths[0]).all())


def mean(x: Tensor, lengths: Tensor) -> Tensor:
    if is_even(lengths):
        return x.mean(1)
    return (x * inside(lengths)[..., None]).sum(1) / lengths[:, None]


def masked(x: Tensor, lengths: Tensor) -> Tensor:
    """For batch, channel, time and perhaps band."""
    shape = [len(x), 1, -1] + [1] * (x.dim() - 3)
    return x if is_even(lengths) else x * inside(lengths).view(shape)


def sinusoids(count: int, width: int) -> Tensor:
    angles = torch.arange(count)[:, None] * 1e-4 ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)


class Block(nn.Module):
    def __init__(self, width: int, heads: int, inner: int, dropout: float) -> None:
        super().__init__()
        parts = ("q_proj", "k_proj", "v_proj", "out_proj")
        self.self_attn = nn.ModuleDict({part: nn.Linear(width, width) for part in parts})
        self.self_attn_layer_norm = nn.LayerNorm(width)
        self.final_layer_norm = nn.LayerNorm(width)
        self.fc1, self.fc2 = nn.Linear(width, inner), nn.Linear(inner, width)
        self.heads, self.drop = heads, nn.Dropout(dropout)

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        normal = self.self_attn_layer_norm(x)
        q, k, v = (
            self.self_attn[f"{part}_proj"](normal).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for part in "qkv"
        )
        mixed = functional.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).flatten(2)
        x = x + self.drop(self.self_attn["out_proj"](mixed))
        return x + self.drop(self.fc2(functional.gelu(self.fc1(self.final_layer_norm(x)))))


class Stack(nn.Module):
    def __init__(self, layers: int, width: int, heads: int, inner: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Block(width, heads, inner, dropout) for _ in range(layers))
        self.layer_norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        x = x + sinusoids(x.shape[1], x.shape[2])
        mask = None if is_even(lengths) else inside(lengths)[:, None, None]
        for layer in self.layers:
            x = layer(x, mask)
        return mean(self.layer_norm(x), lengths)


class OverFrames(nn.Module):
    width = 128

    def __init__(self, name: str, dropout: float) -> None:
        super().__init__()
        self.name = name
        if "mlp" in name:
            self.dense = nn.ModuleList([nn.Linear(13, 128), nn.Linear(128, 128)])
        if "attention" in name:
            self.attention = nn.ModuleDict({"key": nn.Linear(128, 64), "query": nn.Linear(64, 1)})
        if "cnn" in name:
            sizes = [(13, 64), (64, 128), (128, 128)][: 3 if name == "cnn" else 2]
            self.conv = nn.ModuleList(nn.Conv1d(a, b, 5, padding=2) for a, b in sizes)
        if "lstm" in name:
            self.lstm = nn.LSTM(13 if name == "lstm" else 128, 128, batch_first=True)
        if name == "transformer":
            self.projection, self.encoder = nn.Linear(52, 128), Stack(3, 128, 2, 256, dropout)

    def forward(self, pieces: list[Piece]) -> Tensor:
        x, lengths = padded([piece["frames"] for piece in pieces])
        if self.name == "transformer":
            x = functional.pad(x, (0, 0, 0, -x.shape[1] % 4)).reshape(len(x), -1, 52)
            return self.encoder(self.projection(x), (lengths + 3) // 4)
        for layer in getattr(self, "dense", []):
            x = layer(x).relu_()
        if "cnn" in self.name:
            x = x.transpose(1, 2)
            for layer in self.conv:
                x = functional.max_pool1d(masked(layer(x).relu_(), lengths), 2, ceil_mode=True)
                lengths = (lengths + 1) // 2
            x = x.transpose(1, 2)
        if "attention" in self.name:
            scores = self.attention["query"](self.attention["key"](x).tanh())[..., 0]
            return (scores.masked_fill(~inside(lengths), -math.inf).softmax(1)[:, None] @ x)[:, 0]
        return mean(self.lstm(x)[0] if "lstm" in self.name else x, lengths)


class OverWords(nn.Module):
    width = 64

    def __init__(self, pauses: str, dropout: float, packs: bool) -> None:
        super().__init__()
        self.pauses, self.drop, self.packs = pauses, nn.Dropout(dropout), packs
        self.over_frames = nn.LSTM(13, 64, batch_first=True)
        self.over_words = nn.LSTM(128 if pauses == "concat" else 64, 64, batch_first=True)
        if pauses in ("concat", "token"):
            self.pause = nn.Linear(1, 64)

    def summary(self, lstm: nn.LSTM, sequences: list[Tensor]) -> Tensor:
        if self.packs:
            states = lstm(pack_sequence(sequences, enforce_sorted=False))[0]
            return mean(*pad_packed_sequence(states, batch_first=True))
        x, lengths = padded(sequences)
        return mean(lstm(x)[0], lengths)

    def forward(self, pieces: list[Piece]) -> Tensor:
        words = [word for piece in pieces for word in piece["words"]]
        frames = torch.cat([piece["frames"] for piece in pieces]).split([n for n, _ in words])
        x = 0.05 * self.drop(self.summary(self.over_frames, list(frames)))
        if self.pauses in ("concat", "token"):
            x = torch.cat([x, self.pause(torch.tensor([[gap] for _, gap in words]))], 1)
        split = x.split([len(piece["words"]) for piece in pieces])
        return self.summary(
            self.over_words, [x.reshape(-1, self.over_words.input_size) for x in split]
        )


class OverSpectrogram(nn.Module):
    width = 256

    def __init__(self, dropout: float) -> None:
        super().__init__()
        sizes = [(1, 64), (64, 64), (64, 128), (128, 128)]
        self.conv = nn.ModuleList(nn.Conv2d(a, b, 3, padding=1) for a, b in sizes)
        self.conv.to(memory_format=torch.channels_last)
        self.projection, self.projection_norm = nn.Linear(1280, 256), nn.LayerNorm(256)
        self.encoder = Stack(2, 256, 4, 1024, dropout)

    def forward(self, pieces: list[Piece]) -> Tensor:
        x, lengths = padded([piece["frames"] for piece in pieces])
        x = x[:, None].contiguous(memory_format=torch.channels_last)
        for place, layer in enumerate(self.conv):
            x = masked(layer(x).relu_(), lengths)
            if place % 2:
                x, lengths = functional.max_pool2d(x, 2, ceil_mode=True), (lengths + 1) // 2
        x = self.projection_norm(self.projection(x.permute(0, 2, 3, 1).flatten(2)))
        return self.encoder(x, lengths)


class OverText(nn.Module):
    def __init__(self, model: str, dropout: float | None) -> None:
        from transformers import AutoModel

        super().__init__()
        names = ("hidden_dropout_prob", "attention_probs_dropout_prob")
        settings = {} if dropout is None else dict.fromkeys(names, dropout)
        self.model = AutoModel.from_pretrained(model, **settings)
        self.width = self.model.config.hidden_size

    def forward(self, pieces: list[Piece]) -> Tensor:
        tokens, lengths = padded([torch.tensor(piece["tokens"]) for piece in pieces])
        mask = inside(lengths)
        tokens = tokens.masked_fill(~mask, self.model.config.pad_token_id or 0)
        return self.model(tokens, attention_mask=mask).pooler_output


class Twin(nn.Module):
    def __init__(self, job: dict[str, Any]) -> None:
        super().__init__()
        name, *rest = job["recipe"].split(":")
        self.settings = dict(setting.split("=") for setting in rest)
        given = float(self.settings["dropout"]) if "dropout" in self.settings else None
        dropout = 0.1 if given is None else given
        if "from" in self.settings:
            self.body = OverText(self.settings["from"], given)
        elif name == "token-lstm":
            usual = 0.5 if given is None else given
            self.body = OverWords(self.settings["pauses"], usual, job.get("packs", False))
        else:
            is_audio = name == "audio-transformer"
            self.body = OverSpectrogram(dropout) if is_audio else OverFrames(name, dropout)
        self.drop = nn.Dropout(dropout)
        self.head = nn.Linear(self.body.width, max(2, max(job["classes"]) + 1))
        for key, parameter in self.named_parameters():
            if "bias_hh" in key:
                parameter.requires_grad_(False).zero_()

    def learned(self) -> dict[str, nn.Parameter]:
        return {
            name.removeprefix("body.").removeprefix("model."): parameter
            for name, parameter in self.named_parameters()
            if parameter.requires_grad
        }

    def laid_out(self, ours: dict[str, Tensor]) -> dict[str, Tensor]:
        """Phonara's tensors, under PyTorch's names and in its layouts."""
        tensors = {}
        for name, weight in self.learned().items():
            layer, part = name.rsplit(".", 1)
            tensor = ours[f"0.{layer}.{part.split('_')[0]}"]
            if part.startswith("weight_"):
                units = len(tensor) // 4
                tensor = tensor[:, :units] if "hh" in part else tensor[:, units:]
            elif weight.dim() > 2:
                tensor = tensor.view(len(weight), *weight.shape[2:], -1).movedim(-1, 1)
            tensors[name] = tensor.contiguous()
        assert len({name.split("_ih")[0].split("_hh")[0] for name in tensors}) == len(ours)
        return tensors

    def forward(self, inputs: list[list[Piece]]) -> Tensor:
        logits = self.head(
            self.drop(self.body([piece for case in inputs for piece in case]))
        ).float()
        rows = [torch.tensor([float(piece["rows"]) for piece in case]) for case in inputs]
        parts = logits.split([len(case) for case in inputs])
        return torch.stack(
            [(part * (n / n.sum())[:, None]).sum(0) for part, n in zip(parts, rows, strict=True)]
        )


def with_tensors(job: dict[str, Any]) -> list[list[Piece]]:
    pieces = [piece for case in job["inputs"] for piece in case if piece["frames"]]
    for piece in pieces:
        piece["frames"] = torch.tensor(piece["frames"]).view(piece["rows"], -1)
    if pieces and pieces[0]["frames"].shape[1] == 13:
        frames = torch.cat([piece["frames"] for piece in pieces]).double()
        centre, spread = frames.mean(0).float(), frames.std(0, correction=0).float()
        for piece in pieces:
            piece["frames"] = (piece["frames"] - centre) / spread
    inputs: list[list[Piece]] = job["inputs"]
    return inputs


def main(path: Path) -> dict[str, Any]:
    job = json.loads(path.read_text())
    torch.set_num_threads(job["threads"])
    torch.manual_seed(job.get("seed", 0))
    if "from=" in job["recipe"]:
        import transformers.modeling_utils  # noqa: F401
    idle = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    twin, inputs, classes = Twin(job), with_tensors(job), torch.tensor(job["classes"])
    learned = twin.learned()
    if job.get("writes"):
        # A pretrained model keeps the weights that Transformers itself loaded.
        for name, tensor in twin.laid_out(load_file(path.with_name("weights.safetensors"))).items():
            if "from" not in twin.settings or name.startswith(("head", "pooler")):
                learned[name].data.copy_(tensor)
    decays = {name: one.dim() > 1 and "embeddings." not in name for name, one in learned.items()}
    groups = [
        {"params": [learned[n] for n in learned if decays[n] == d], "weight_decay": 0.01 * d}
        for d in (True, False)
    ]
    optimiser = torch.optim.AdamW(groups, float(twin.settings["rate"]), fused=True)
    steps = len(job["batches"])
    rising = math.ceil(0.1 * steps)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda done: min((done + 1) / rising, (steps - done) / (steps + 1 - rising))
    )
    precision = torch.autocast("cpu", torch.bfloat16, enabled=job["device"] == "bf16")

    def score() -> list[list[float]]:
        twin.eval()
        with torch.no_grad(), precision:
            logits = [twin([inputs[place]])[0].tolist() for place in job.get("scored", [])]
        twin.train()
        return logits

    first, losses, seconds = score(), [], []
    for step, batch in enumerate(job["batches"]):
        start = time.perf_counter()
        with precision:
            logits = twin([inputs[place] for place in batch])
        loss = functional.cross_entropy(logits, classes[batch])
        loss.backward()
        if job.get("writes") and step == 0:
            ours = twin.laid_out(load_file(path.with_name("gradients.safetensors")))
            theirs = {name: one.grad.contiguous() for name, one in learned.items()}
            save_file(ours, path.with_name("ours.safetensors"))
            save_file(theirs, path.with_name("theirs.safetensors"))
        nn.utils.clip_grad_norm_(learned.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        losses.append(loss.item())
        seconds.append(time.perf_counter() - start)
    return {"first": first, "last": score(), "losses": losses, "seconds": seconds, "idle_kb": idle}


if __name__ == "__main__":
    print(json.dumps(main(Path(sys.argv[1]))))
