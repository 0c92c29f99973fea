"""A user's own scikit-learn estimator, as a model."""

from dataclasses import dataclass
from pydoc import locate
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from clinrisk_cli.errors import UserError
from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.features.scaling import Scaler
from clinrisk_cli.models.base import BLOCK_CELLS, Contributions, Model, Rows, State, mean_one
from clinrisk_cli.progress import track, working
from clinrisk_cli.settings import Count

LEAST_PROBABILITY = 1e-6  # keeps the logit of a unanimous vote finite
# Besides classes of scikit-learn and of its own package, a saved estimator may name only these.
PLAIN_TYPES = {
    "collections.OrderedDict",
    "collections.defaultdict",
    "functools.partial",
    "sklearn.utils.validation.check_array",
    "scipy.sparse._csr.csr_array",
}


@dataclass(kw_only=True, eq=False)
class Estimator(Model):
    """Gives `estimator` the scaled columns that were used in training, with no value missing."""

    estimator: Any
    permutations: Count = 2

    def fit(self, train: Rows, validation: Rows) -> Self:
        self.check(train)
        self._check_kind()
        estimator = clone(self.estimator)
        seeds = [key for key, value in estimator.get_params().items() if value is None]
        estimator.set_params(**{key: self.seed for key in seeds if key.endswith("random_state")})
        self.scaler_ = Scaler.fit(train.inputs)
        x = self.scaler_.matrix(train.inputs)
        self.used_ = np.flatnonzero(np.bincount(x.indices, minlength=x.shape[1]))
        x, y = x[:, self.used_], train.y.astype(int if self.classes else float)
        self.sparse_ = get_tags(estimator).input_tags.sparse and x.nnz < 0.25 * np.prod(x.shape)
        weight, options = mean_one(train.weight), {}
        if np.ptp(weight) > 0:
            if name := _weight_parameter(estimator):
                options = {name: weight}
            else:
                rows = _resample(weight, self.seed)
                x, y = x[rows], y[rows]
        with working(f"Fitting {self._name}"):
            try:
                self.estimator_ = estimator.fit(self._accepted(x), y, **options)
            except ValueError as error:
                raise UserError(f"{self._name} could not be fitted: {error}") from error
        return self

    def decision_function(self, inputs: Inputs) -> np.ndarray:
        return self._outputs(self.scaler_.matrix(inputs)[:, self.used_])

    def explain(self, inputs: Inputs) -> list[Contributions]:
        """Permutation SHAP (Strumbelj and Kononenko 2014), from mean values and no codes.

        An example's columns are switched on one by one, in seeded orders and their reverses.
        """
        flat = self.scaler_.matrix(inputs)
        x, width = flat[:, self.used_], len(self.used_)
        base = self._outputs(sparse.csr_array((1, width)))
        rng = np.random.default_rng(self.seed)
        places = [rng.permutation(width) for _ in range(self.permutations)]
        places += [-place for place in places]
        shares = np.zeros((x.nnz, self.outputs))
        for row in track(range(len(inputs)), "Explaining"):
            entries = np.arange(x.indptr[row], x.indptr[row + 1])
            orders = [entries[np.argsort(place[x.indices[entries]])] for place in places]
            stairs = [_staircase(x.data[order], x.indices[order], width) for order in orders]
            outputs = np.split(self._outputs(sparse.vstack(stairs, format="csr")), len(orders))
            for order, climb in zip(orders, outputs, strict=True):
                shares[order] += np.diff(climb, axis=0, prepend=base) / len(orders)
        contributions = []
        for start, share in zip(base[0], shares.T, strict=True):
            values = sparse.csr_array((share, self.used_[x.indices], x.indptr), flat.shape).copy()
            values.eliminate_zeros()
            contributions.append(Contributions(np.full(len(inputs), start), values))
        return contributions

    def state(self) -> State:
        import skops.io  # slow to import: it lists every estimator that it trusts

        saved = skops.io.dumps(self.estimator_)
        self._trusted(saved)  # refuse now what could not be opened later
        learned: State = {"estimator": np.frombuffer(saved, np.uint8), "used": self.used_}
        return learned | {"sparse": np.array([self.sparse_])} | self.scaler_.state()

    def restore(self, state: State) -> Self:
        import skops.io

        saved = state["estimator"].tobytes()
        self.estimator_ = skops.io.loads(saved, trusted=self._trusted(saved))
        self.used_, self.sparse_ = state["used"], bool(state["sparse"][0])
        self.scaler_ = Scaler.restore(state)
        return self

    @property
    def _name(self) -> str:
        return type(self.estimator).__name__

    def _check_kind(self) -> None:
        if not hasattr(self.estimator, "__sklearn_tags__"):
            raise UserError(f"{self._name} is not a scikit-learn estimator. Check model._target_.")
        if not self.classes and not is_regressor(self.estimator):
            raise UserError(f"The target is a number, and {self._name} is not a regressor.")
        if self.classes and not (
            is_classifier(self.estimator) and hasattr(self.estimator, "predict_proba")
        ):
            raise UserError(f"The target is a class, and {self._name} gives no probabilities.")

    def _trusted(self, saved: bytes) -> list[str]:
        """The types in `saved` that skops does not vouch for, if the config names their package."""
        import skops.io

        parts = [self.estimator, *self.estimator.get_params().values()]
        own = {type(part).__module__.split(".")[0] for part in parts if hasattr(part, "fit")}
        own.add("sklearn")
        found = skops.io.get_untrusted_types(data=saved)
        named = PLAIN_TYPES.union(skops.io.get_untrusted_types(data=skops.io.dumps(self.estimator)))
        if foreign := [k for k in found if k not in named and not _is_class_of(k, own)]:
            raise UserError(
                f"The fitted {self._name} holds {', '.join(foreign)}, "
                "which cannot be opened safely. Choose another estimator."
            )
        return found

    def _accepted(self, x: sparse.csr_array) -> sparse.csr_array | np.ndarray:
        if not self.sparse_:
            return x.toarray()
        # Trees take only 32-bit indices.
        indices, pointers = sparse.safely_cast_index_arrays(x, np.int32)
        return sparse.csr_array((x.data, indices, pointers), x.shape).sorted_indices()

    def _outputs(self, x: sparse.csr_array) -> np.ndarray:
        step = max(BLOCK_CELLS // max(x.shape[1], 1), 1)
        outputs = np.zeros((x.shape[0], self.classes or 1))
        for start in range(0, x.shape[0], step):
            block, rows = self._accepted(x[start : start + step]), slice(start, start + step)
            if self.classes:
                outputs[rows, self.estimator_.classes_] = self.estimator_.predict_proba(block)
            else:
                outputs[rows, 0] = np.ravel(self.estimator_.predict(block))
        if not self.classes:
            return outputs
        logs = np.log(np.maximum(outputs, LEAST_PROBABILITY))
        return logs if self.classes > 2 else logs[:, 1:] - logs[:, :1]


def _is_class_of(name: str, packages: set[str]) -> bool:
    """A name alone proves nothing: a module also holds whatever it has imported."""
    found = locate(name) if name.split(".")[0] in packages else None
    return isinstance(found, type) and found.__module__.split(".")[0] in packages


def _weight_parameter(estimator: Any) -> str | None:
    """The argument of `fit` that takes weights."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        name = _weight_parameter(last)
        return name and f"{step}__{name}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _resample(weight: np.ndarray, seed: int) -> np.ndarray:
    """Row numbers, each repeated as often as its weight says, give or take one."""
    ends = np.floor(np.cumsum(weight) + np.random.default_rng(seed).random()).astype(int)
    return np.repeat(np.arange(len(weight)), np.diff(ends, prepend=0))


def _staircase(values: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
    """Row i holds the first i + 1 of `values`, in their `columns`."""
    _, entry = np.tril_indices(len(values))
    pointers = np.arange(len(values) + 1).cumsum()
    return sparse.csr_array((values[entry], columns[entry], pointers), (len(values), width))
