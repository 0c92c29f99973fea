from dataclasses import replace

import numpy as np
import pytest
import torch
from models.planted import CONF, make_inputs, make_model, make_rows
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from clinrisk_cli.errors import UserError
from clinrisk_cli.models.batch import Sizes
from clinrisk_cli.models.devices import training_device
from clinrisk_cli.models.fusion_cnn import similarity_loss
from clinrisk_cli.models.integrated_gradients import integrated_gradients, row_owners
from clinrisk_cli.models.layers import Dropout
from clinrisk_cli.settings import check_settings

NETWORKS = [file.stem for file in sorted(CONF.glob("*.yaml")) if "${device}" in file.read_text()]


def fit(name, classes=0, **settings):
    model = make_model(name, classes, **{"epochs": 1} | settings)
    return model.fit(make_rows(100, classes), make_rows(40, classes, seed=1))


@torch.no_grad()
def test_retain_equals_its_formulas_on_dense_inputs():
    with torch.enable_grad():
        model = fit("retain", width=8)
    net, inputs = model.network_, make_inputs(12, seed=2)
    scaled = model.scaler_.transform(inputs)
    steps = np.dstack([np.nan_to_num(scaled.values), scaled.counts.toarray().reshape(12, 3, 6)])
    w, o = torch.cat([net.values, net.counts]), net.context.weight[0]
    predicted, shares = model.predict(inputs), model.explain(inputs)[0].values.toarray()
    for row in range(12):
        x, seen = torch.tensor(steps[row]).double(), torch.tensor(inputs.observed[row])
        v = x @ w
        u = torch.tensor(np.nan_to_num(scaled.static[row])).double() @ net.static
        alpha = torch.zeros(3).double()
        alpha[seen] = (net.alpha_gru(v)[0] @ net.alpha.weight[0])[seen].softmax(dim=0)
        beta = torch.tanh(net.beta_gru(v)[0] @ net.beta.weight.T + net.beta.bias)
        c = sum(alpha[t] * beta[t] * v[t] for t in range(3))
        output = o @ c + net.fields.weight[0] @ u + net.context.bias[0]
        assert predicted[row] == pytest.approx(model.shift_[0] + model.spread_ * float(output))
        by_hand = model.spread_ * np.array(
            [[alpha[t] * o @ (beta[t] * w[k]) * x[t, k] for k in range(8)] for t in range(3)]
        )
        in_flat_order = np.append(by_hand[:, :2], by_hand[:, 2:])
        np.testing.assert_allclose(shares[row, 3:], in_flat_order, atol=1e-9)


def test_integrated_gradients_equal_the_integral():
    def function(between):
        a, b, c = between[0].T
        return (a * b + torch.tanh(40 * (c - 0.3)))[:, None]

    x = torch.tensor([[2.0, 3.0, 1.0], [1.0, -4.0, 0.0]]).double()
    base, (shares,) = integrated_gradients(lambda _: function, [x], [row_owners(x)], 0)
    np.testing.assert_allclose(base, [-1, -1])
    np.testing.assert_allclose(shares, [[3, 3, 2], [-2, -2, 0]], atol=0.02)


def test_a_carried_value_is_credited_to_the_step_that_measured_it():
    model, inputs = fit("gru"), make_inputs(5, seed=2)
    inputs.values[:, 0], inputs.values[:, 1:] = 130, np.nan
    records = model.batch(model.scaler_.transform(inputs)).records()
    assert (records[:, :, :2] == records[:, :1, :2]).all()
    assert records[0, :, 2].tolist() == [1, 0, 0]
    shares = model.explain(inputs)[0].values.toarray()[:, 3:9].reshape(5, 3, 2)
    assert shares[:, 0].all()
    assert not shares[:, 1:].any()


@pytest.mark.parametrize(("regulator", "cell", "groups"), [(True, "gru", 3), (False, "lstm", 2)])
def test_head_contributions_add_up(regulator, cell, groups):
    model, inputs = fit("rnn_lr", 3, regulator=regulator, cell=cell), make_inputs(10, seed=2)
    names, contributions = model.explain_head(inputs)
    assert len({name.split(":")[0] for name in names}) == groups
    assert contributions[0].values.shape == (10, len(names))
    totals = [base + values.sum(axis=1) for base, values in contributions]
    np.testing.assert_allclose(np.transpose(totals), model.decision_function(inputs), atol=1e-8)


def test_tlstm_fades_memory_by_the_gap():
    net = fit("tlstm", width=4).network_
    records = torch.randn(1, 5, 4, generator=torch.Generator().manual_seed(0)).double()
    zero = torch.zeros(1, 4).double()
    short = net.short_term(zero).tanh()
    state, cell = net.lstm(records[:, 1], (zero, zero - short + short / np.log(np.e)))
    short = net.short_term(cell).tanh()
    state, _ = net.lstm(records[:, 4], (state, cell - short + short / np.log(np.e + 3)))
    observed = torch.tensor([[False, True, False, False, True]])
    torch.testing.assert_close(net.last_state(records, observed), state)


def test_similarity_loss_wants_classes_apart():
    y, weight = torch.tensor([0.0, 0, 1, 1]), torch.ones(4)
    assert similarity_loss(torch.eye(2)[[0, 0, 1, 1]], y, weight) == 0
    assert similarity_loss(torch.ones(4, 2), y, weight) == pytest.approx(0.5)


@pytest.mark.parametrize(("name", "read"), [("gru", []), ("gru_age", [0])])
def test_static_fields_that_a_gru_reads(name, read):
    shares = fit(name).explain(make_inputs(10, seed=2))[0].values.toarray()
    assert np.flatnonzero(shares[:, :3].any(axis=0)).tolist() == read


def test_age_counts_between_its_5th_and_95th_percentiles():
    model, inputs = fit("gru_age"), make_inputs(4, seed=2)[np.array([3, 3, 3])]
    old = np.percentile(make_rows(100).inputs.static[:, 0], 95)
    ages = np.tile(np.float32([[old - 0.1], [old + 0.1], [old + 3]]), 3)
    younger, older, oldest = model.predict(replace(inputs, static=ages))
    assert younger != older == oldest


@pytest.mark.parametrize("fine_tune", [True, False])
def test_the_encoder_learns_labels_only_when_fine_tuned(fine_tune):
    settings = {"encoder": [16, 8], "encoder_epochs": 3, "fine_tune": fine_tune}
    first, second = (fit("ae_dnn", classes, **settings) for classes in (0, 2))
    errors = first.summary()["autoencoder"]["validation_loss"]
    assert errors[-1] < errors[0]
    weights = [model.state()["network.0.0.dense"] for model in (first, second)]
    assert np.array_equal(*weights) != fine_tune


@pytest.mark.parametrize(
    ("optimizer", "rate"), [("adamw", 0.01), ("adam", 0.01), ("adadelta", 1.0), ("sgd", 0.05)]
)
def test_training_keeps_the_best_epoch(optimizer, rate):
    settings = {"optimizer": optimizer, "learning_rate": rate, "weight_decay": 0, "patience": 2}
    validation = make_rows(100, seed=1)
    model = make_model("dnn", **settings).fit(make_rows(400), validation)
    summary = model.summary()
    assert len(summary["validation_loss"]) == summary["best_epoch"] + 2
    errors = (model.predict(validation.inputs) - validation.y) / model.spread_
    loss = np.average(errors**2, weights=validation.weight)
    assert loss == pytest.approx(min(summary["validation_loss"]), rel=1e-4)
    assert loss < 0.7


def test_seeds_differ_and_leave_the_global_generator_alone():
    before, inputs = torch.get_rng_state(), make_inputs(5)
    first, second = (fit("dnn", seed=seed).predict(inputs) for seed in (0, 1))
    assert not np.array_equal(first, second)
    assert torch.equal(torch.get_rng_state(), before)


def test_divergence_is_reported():
    with pytest.raises(UserError, match="learning_rate"):
        fit("dnn", learning_rate=1e20)


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(share):
    torch.manual_seed(0)
    layer, ones = Dropout(share), torch.ones(50_001, 4)
    kept = layer(ones)
    np.testing.assert_allclose((kept == 0).double().mean(dim=0), share, atol=0.01)
    assert kept.mean() == pytest.approx(1, abs=0.01)
    assert torch.equal(layer.eval()(ones), ones)


class OneDevice(TorchDispatchMode):
    """Refuses to mix devices, as a GPU does. Some of torch's `meta` operations let that pass."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [x for x in tree_leaves((args, kwargs)) if torch.is_tensor(x) and x.ndim]
        assert len({tensor.device for tensor in tensors}) <= 1, operation
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("classes", [0, 3])
def test_the_loss_leaves_no_tensor_on_the_cpu(name, classes):
    model, rows = make_model(name, classes), make_rows(8, classes, steps=2)
    model.shift_ = np.zeros(model.outputs)
    model.network_ = model.build(Sizes.of(rows.inputs)).to("meta")
    batch, ones = model.batch(rows.inputs), torch.ones(8, device="meta")
    with OneDevice():
        assert model.loss(batch, ones, ones).is_meta


@pytest.mark.parametrize(
    ("cards", "here", "absent"), [(0, "cpu", "cuda"), (2, "cuda:1", "cuda:2"), (1, "cuda", "mps")]
)
def test_a_device_must_be_here(monkeypatch, cards, here, absent):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cards > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cards)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    assert training_device("auto").type == ("cuda" if cards else "cpu")
    check_settings(make_model("retain", device=here))
    with pytest.raises(UserError, match=f"device.*'{absent}'"):
        check_settings(make_model("retain", device=absent))


def test_a_model_from_another_device_opens_on_the_cpu():
    model, inputs = fit("retain", device="cpu"), make_inputs(5)
    opened = make_model("retain", device="cuda:7").restore(model.state())
    assert np.array_equal(opened.predict(inputs), model.predict(inputs))
