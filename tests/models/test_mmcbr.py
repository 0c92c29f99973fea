import numpy as np
from models.planted import make_inputs, make_model, make_rows


def test_the_nearest_cases_vote():
    train, inputs = make_rows(100), make_inputs(10, seed=1)[2:]
    model = make_model("mmcbr", neighbours=5, recency=0.5, static_weight=2).fit(train, train)
    cases, queries = (model.scaler_.matrix(x).toarray() for x in (train.inputs, inputs))
    emphasis = [
        0.5 ** (int(name.split("@")[1]) - 1) if "@" in name else 2
        for name in (feature.name for feature in inputs.columns.flat())
    ]
    weight, mean = train.weight / train.weight.mean(), np.average(train.y, weights=train.weight)
    for query, predicted in zip(queries, model.predict(inputs), strict=True):
        near = np.argsort((cases - query) ** 2 @ emphasis)[:5]
        vote = np.average([*train.y[near], mean], weights=[*weight[near], 1])
        np.testing.assert_allclose(predicted, vote)
