"""Fine-tunes an uncased Hugging Face encoder: once over Wikipedia, then three times over the news.

It is a plain PyTorch loop, because `Trainer` takes this project's `datasets` for Hugging Face's.
"""

from __future__ import annotations

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from baselines.taggers.base import LABELS_OF_CLASS, Array, Tagger, Training, classes_of, join, pack_words, unpack_words
from datasets.stripping import Stripped
from sharedtask.errors import Refusal

try:
    import tokenizers
    import torch
    import transformers
except ImportError as error:
    raise Refusal(
        'The transformer baseline needs the neural extra. From the checkout, run: .venv/bin/pip install ".[neural]"'
    ) from error

WINDOW, BATCH = 126, 8
EDGE = 4
"""Pieces at a window's ends that lack context, and so teach nothing."""
NEWS_EPOCHS = 3
RATES = {"Wikipedia": 1e-4, "the news": 6e-5}
THRESHOLDS = (0.47, 0.38)
"""Half of the F1 that each label can expect, which is the best threshold for F1 on calibrated probabilities."""


@dataclass
class Pieces:
    ids: Array
    ends: Array
    """For each word, its first piece, which answers for Case, and its last, which answers for Punct."""


def _device() -> Any:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def _fast_arithmetic(device: Any) -> Any:
    """bfloat16 where the hardware has it. Emulated, it would be slower than float32."""
    native = {"cpu": torch.cpu._is_avx512_bf16_supported, "cuda": lambda: torch.cuda.is_bf16_supported(False)}
    return torch.autocast(device.type, torch.bfloat16, enabled=native.get(device.type, bool)())


class Transformer(Tagger):
    def __init__(self, state: dict[str, Array], model: Any = None) -> None:
        super().__init__(state)
        config, tokeniser = unpack_words(state["texts"])
        self.tokeniser = tokenizers.Tokenizer.from_str(tokeniser)
        self.tokeniser.no_padding()
        self.tokeniser.no_truncation()
        if model is None:  # only an architecture that ships with transformers, so a file can name no code
            built_in = transformers.AutoConfig.for_model(**json.loads(config))
            model = transformers.AutoModelForTokenClassification.from_config(built_in, trust_remote_code=False)
            model.load_state_dict({name: torch.from_numpy(state[f"model.{name}"]) for name in model.state_dict()})
        self.model = model.to(_device())

    @classmethod
    def train(cls, training: Training) -> Self:
        torch.manual_seed(training.seed)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            tokeniser = transformers.AutoTokenizer.from_pretrained(training.encoder, trust_remote_code=False)
            model = transformers.AutoModelForTokenClassification.from_pretrained(
                training.encoder,
                num_labels=2,
                ignore_mismatched_sizes=True,
                trust_remote_code=False,
                dtype=torch.float32,
            )
        except (OSError, ValueError) as error:
            raise Refusal(f"Cannot load the encoder {training.encoder}: {str(error).splitlines()[0]}") from error
        special = [tokeniser.cls_token_id, tokeniser.sep_token_id, tokeniser.unk_token_id]
        if None in special:
            raise Refusal(f"{training.encoder} is not an encoder of BERT's kind. Try {Training.encoder}.")
        texts = pack_words([json.dumps(model.config.to_dict()), tokeniser.backend_tokenizer.to_str()])
        tagger = cls({"texts": texts, "special": np.array(special), "thresholds": np.array(THRESHOLDS)}, model)
        tagger._fine_tune(training)
        tagger.state |= {f"model.{name}": value.cpu().numpy() for name, value in model.state_dict().items()}
        return tagger

    def _pieces(self, words: Sequence[str]) -> Pieces:
        distinct = list(dict.fromkeys(words))
        encoded = self.tokeniser.encode_batch([f" {word}" for word in distinct], add_special_tokens=False)
        known = {word: one.ids[:12] or [self.state["special"][2]] for word, one in zip(distinct, encoded, strict=True)}
        lengths = np.array([len(known[word]) for word in words])
        ids = np.fromiter((piece for word in words for piece in known[word]), np.int64)
        return Pieces(ids, np.column_stack([np.cumsum(lengths) - lengths, np.cumsum(lengths) - 1]))

    def _logits(self, windows: Array) -> Any:
        framed = np.pad(windows, ((0, 0), (1, 1)), constant_values=np.array([(0, 0), self.state["special"][:2]]))
        with _fast_arithmetic(self.model.device):
            return self.model(input_ids=torch.from_numpy(framed).to(self.model.device)).logits[:, 1:-1].float()

    def _batches(self, text: Stripped, epochs: int, rng: random.Random) -> list[tuple[Array, Array]]:
        pieces = self._pieces(text.words)
        targets = np.full((len(pieces.ids), 2), -1, np.int8)
        targets[pieces.ends, [0, 1]] = LABELS_OF_CLASS[classes_of(text)]
        width, batches = min(WINDOW, len(pieces.ids)), []
        for _ in range(epochs):  # each cuts the windows elsewhere
            last = len(pieces.ids) - width
            starts = list(range(rng.randrange(min(width, last + 1)), last + 1, WINDOW - 2 * EDGE))
            rng.shuffle(starts)
            for at in range(0, len(starts), BATCH):
                rows = np.array(starts[at : at + BATCH])[:, None] + np.arange(width)
                batches.append((pieces.ids[rows], wanted := targets[rows]))
                if width > 4 * EDGE:
                    wanted[:, :EDGE] = wanted[:, -EDGE:] = -1
        return batches

    def _fine_tune(self, training: Training) -> None:
        rng, model = random.Random(training.seed), self.model.train()
        texts = zip(RATES, (join(training.wiki), join(training.news)), (1, NEWS_EPOCHS), strict=True)
        phases = {name: self._batches(text, epochs, rng) for name, text, epochs in texts if text.words}
        share = min(1, (training.most_steps or np.inf) / sum(map(len, phases.values())))
        phases = {name: batches[: max(1, int(share * len(batches)))] for name, batches in phases.items()}
        total, done = sum(map(len, phases.values())), 0
        model.get_input_embeddings().requires_grad_(
            False
        )  # a third of the weights, which so little text cannot improve
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        optimiser = torch.optim.AdamW(weights, weight_decay=0.01, fused=True)
        for name, batches in phases.items():
            for step, (windows, wanted) in enumerate(batches):
                warming, cooling = (step + 1) / (0.06 * len(batches) + 1), 1 - step / len(batches)
                optimiser.param_groups[0]["lr"] = RATES[name] * min(warming, cooling)
                targets = torch.from_numpy(wanted).to(model.device).float()
                losses = torch.nn.functional.binary_cross_entropy_with_logits(
                    self._logits(windows), targets, reduction="none"
                )
                losses[targets >= 0].mean().backward()
                torch.nn.utils.clip_grad_norm_(weights, 1.0)
                optimiser.step()
                optimiser.zero_grad()
                training.progress(
                    0.05 + 0.95 * (done := done + 1) / total, f"Fine-tuning on {name}, step {done} of {total}"
                )

    def probabilities(self, words: Sequence[str]) -> Array:
        """Windows overlap by half, and each counts most at its middle."""
        pieces = self._pieces(words)
        size = len(pieces.ids)
        width = min(WINDOW, size)
        starts = np.unique([*range(0, size - width, WINDOW // 2), size - width])
        trust = np.minimum(np.arange(1, width + 1), np.arange(width, 0, -1))[:, None]
        sums, weights = np.zeros((size, 2)), np.zeros((size, 1))
        self.model.eval()
        with torch.inference_mode():
            for at in range(0, len(starts), 16):
                rows = starts[at : at + 16, None] + np.arange(width)
                for own, found in zip(rows, self._logits(pieces.ids[rows]).sigmoid().cpu().numpy(), strict=True):
                    sums[own] += trust * found
                    weights[own] += trust
        return (sums / weights)[pieces.ends, [0, 1]]
