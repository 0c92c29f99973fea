"""One GRU layer over the steps (Hijosa et al. 2024)."""

from dataclasses import dataclass

from torch import Tensor, nn

from clinrisk_cli.errors import UserError
from clinrisk_cli.models.batch import Batch, Sizes
from clinrisk_cli.models.layers import Head, StepEmbedding
from clinrisk_cli.models.network import Network
from clinrisk_cli.settings import BelowOne, Whole

AUTOMATIC_WIDTHS = 32, 161  # the widest is the paper's; time grows with its square


@dataclass(kw_only=True, eq=False)
class Gru(Network):
    """The outputs are linear in the last state and, if `static`, in the static fields."""

    width: Whole  # 0: as wide as a step's inputs, within AUTOMATIC_WIDTHS
    static: bool
    dropout: BelowOne

    def build(self, sizes: Sizes) -> nn.Module:
        if not self.static and sizes.steps * (sizes.values + sizes.counts) == 0:
            raise UserError(
                "This model reads a sequence of steps, and these inputs have none. "
                "Use model=dnn, or set model.static=true."
            )
        return GruModule(sizes, self)


class GruModule(nn.Module):
    def __init__(self, sizes: Sizes, settings: Gru) -> None:
        super().__init__()
        narrowest, widest = AUTOMATIC_WIDTHS
        width = settings.width or min(max(sizes.values + sizes.counts, narrowest), widest)
        self.static = sizes.static if settings.static else 0
        self.embedding, self.dropout = StepEmbedding(sizes, width), nn.Dropout(settings.dropout)
        self.gru = nn.GRU(width, width, batch_first=True)
        self.head = Head(width, self.static, [settings.outputs], settings.dropout)

    def first_state(self, batch: Batch) -> Tensor | None:
        """1 x examples x width, or None for zeros."""
        return None

    def forward(self, batch: Batch) -> Tensor:
        _, last = self.gru(self.dropout(self.embedding(batch)), self.first_state(batch))
        return self.head(last[0], batch.static[:, : self.static])
