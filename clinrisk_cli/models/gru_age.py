"""A GRU whose first state is set by age (Hijosa et al. 2024)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from clinrisk_cli.errors import UserError
from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.models.batch import Batch, Sizes
from clinrisk_cli.models.gru import Gru, GruModule


@dataclass(kw_only=True, eq=False)
class GruAge(Gru):
    """The static feature `age` goes from 0 to 1 between its training 5th and 95th percentiles."""

    def build(self, sizes: Sizes) -> nn.Module:
        return GruAgeModule(sizes, self)

    def prepare(self, train: Inputs, validation: Inputs) -> None:
        names = [feature.name for feature in train.columns.static]
        if "age" not in names or np.isnan(age := train.static[:, names.index("age")]).all():
            raise UserError("gru_age needs patients' ages, and there are none. Use model=gru.")
        network = self.network_
        assert isinstance(network, GruAgeModule)
        young, old = np.nanpercentile(age, [5, 95]).tolist()
        network.position.fill_(names.index("age"))
        network.young.fill_(young)
        network.span.fill_(old - young or 1)


class GruAgeModule(GruModule):
    def __init__(self, sizes: Sizes, settings: Gru) -> None:
        super().__init__(sizes, settings)
        self.position = nn.Buffer(torch.zeros(1, dtype=torch.long))
        self.young, self.span = nn.Buffer(torch.zeros(1)), nn.Buffer(torch.ones(1))
        self.start = nn.Linear(1, self.gru.hidden_size)

    def first_state(self, batch: Batch) -> Tensor:
        age = ((batch.static[:, self.position] - self.young) / self.span).clamp(0, 1)
        return self.start(age).tanh()[None]
