"""Two published models, and their export by torch-mlir."""

from collections.abc import Callable
from dataclasses import dataclass

import timm
import torch
import transformers

TOKENS = 128


@dataclass(frozen=True)
class Model:
    module: torch.nn.Module
    inputs: tuple[torch.Tensor, ...]

    def as_linalg(self, name: str) -> str:
        # Imported here, so that a race needs no torch-mlir.
        from torch_mlir import fx

        exported = torch.export.export(self.module, self.inputs)
        return str(fx.export_and_import(exported, output_type="linalg-on-tensors", func_name=name))


def minilm(batch: int, dtype: torch.dtype, download: bool = True) -> Model:
    """Random tokens, in sequences of random lengths."""
    if download:
        # torch-mlir exports PyTorch's fused attention in f32, whatever the model's type.
        encoder = transformers.BertModel.from_pretrained(
            "sentence-transformers/all-MiniLM-L6-v2",
            add_pooling_layer=False,
            attn_implementation="eager",
        )
        # It finds only the buffers that a checkpoint would hold.
        for key, buffer in list(encoder.embeddings.named_buffers()):
            encoder.embeddings.register_buffer(key, buffer.clone())
    else:
        sizes = transformers.BertConfig(
            hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536
        )
        encoder = transformers.BertModel(sizes, add_pooling_layer=False)
    encoder.config.return_dict = False
    tokens = torch.randint(encoder.config.vocab_size, (batch, TOKENS))
    mask = torch.arange(TOKENS) < torch.randint(1, TOKENS, (batch, 1))
    return Model(encoder.to(dtype).eval(), (tokens, mask.long()))


def resnet18(batch: int, dtype: torch.dtype, download: bool = True) -> Model:
    classifier = timm.create_model("resnet18.a1_in1k", pretrained=download)
    return Model(classifier.to(dtype).eval(), (torch.randn(batch, 3, 224, 224).to(dtype),))


# Without a download, a model has random weights and the library's default settings.
MODELS: dict[str, Callable[..., Model]] = {"minilm": minilm, "resnet18": resnet18}
