defaults:
  - _shared
  - _self_

title: Hospital choice, after Chen et al. (2020)
about: >-
  The paper studied 8.8 million visits in Taiwan's national insurance data. These are private, so its
  values stand beside ours as a guide, not as a target. Its set-up leaks: inputs describe the provider
  that was chosen and count later visits, and visits are split at random. The safe set-up has the same
  18 inputs as they were known before each visit, a split by patient, and our training settings.

jobs:
  fitted:
    words: features=paper extras=summaries
    over: {protocol: [paper, safe], model: [dnn, ae_dnn]}

views:
  described: >
    SELECT job.protocol AS protocol, name, label, safe::BOOLEAN AS safe,
           unnest(['mean', 'sd']) AS statistic, unnest([mean, sd]) AS value,
           CASE WHEN name IN ('mfpc', 'lfpc', 'physician_density') THEN 'provider'
                WHEN name IN ('surgery', 'emergency', 'severe', 'workday', 'dir') THEN 'visit'
                ELSE 'patient' END AS about
    FROM fitted.static_inputs WHERE job.model = 'dnn'
  tested: >
    SELECT *, job.protocol AS protocol, place(metric, 'auroc accuracy recall specificity precision f1') AS k
    FROM by_class('fitted.metrics', 'fitted.shareable') WHERE class = 'all' AND k IS NOT NULL
  contributions: >
    SELECT own.job.protocol AS protocol, own.job.model AS model, example_id, class, feature, value, safe::BOOLEAN AS safe,
           name IN ('mfpc', 'lfpc', 'physician_density') AS of_provider
    FROM fitted.shap_values own JOIN fitted.static_inputs input ON own.job = input.job AND feature = label
  # The first explained visit to each of the two commonest levels.
  two_visits: >
    SELECT job.protocol AS protocol, y_true AS class, min(example_id) AS example_id
    FROM fitted.predictions SEMI JOIN fitted.shap_values USING (job, example_id)
    GROUP BY 1, 2 QUALIFY row_number() OVER (PARTITION BY job.protocol ORDER BY count(*) DESC, y_true) <= 2
  reaches: >
    SELECT protocol, model AS comparison, value - 0.87 AS value, ci_low - 0.87 AS ci_low, ci_high - 0.87 AS ci_high, safe
    FROM tested WHERE model = 'ae_dnn' AND metric = 'auroc'
  gains: >
    SELECT protocol, metric AS comparison, unnest(less(a, b)), a.safe AND b.safe AS safe
    FROM tested a JOIN tested b USING (protocol, metric)
    WHERE metric = 'auroc' AND a.model = 'ae_dnn' AND b.model = 'dnn'
  outweighs: >
    SELECT protocol, model AS comparison, unnest(paired(list(lead), 0)), count(*) > 10 AS safe FROM (
      SELECT protocol, model, sum(abs(value) * if(of_provider, 1, -1)) AS lead
      FROM contributions GROUP BY protocol, model, example_id
    ) GROUP BY protocol, model ORDER BY model DESC

exhibits:
  table_1:
    title: The patients, as a mean over visits
    note: The paper has 566,767 patients. Its text gives no other value of Tables 1-3.
    query: >
      SELECT label, 'protocol=' || protocol || ': ' || statistic AS measure, value, safe FROM described
      WHERE about = 'patient' ORDER BY name, 2
  table_2:
    title: The providers, as a mean over visits
    note: The published set-up describes the provider that was chosen, and the safe one the usual one so far.
    query: >
      SELECT label, 'protocol=' || protocol || ': ' || statistic AS measure, value, safe FROM described
      WHERE about = 'provider' ORDER BY name, 2
  table_3:
    title: The visits
    query: >
      SELECT label, 'protocol=' || protocol || ': ' || statistic AS measure, value, safe FROM described
      WHERE about = 'visit' ORDER BY name, 2
  table_levels:
    title: Visits by the provider's level
    note: The paper has 8,805,562 visits. Where max_examples is set, ours count only those that are used.
    format: .2f
    query: >
      SELECT class AS level, unnest(['patients', 'visits', '% of visits']) AS statistic,
             unnest([patients, examples, share]) AS value, unnest([true, true, false]) AS counted,
             if(counted, common::BOOLEAN, all_common) AS safe
      FROM (
        SELECT *, 100 * examples / sum(examples) OVER () AS share, bool_and(common::BOOLEAN) OVER () AS all_common
        FROM fitted.classes WHERE job.model = 'dnn' AND job.protocol = 'paper' ORDER BY examples DESC, class
      )
    published: |
      level, % of visits
      clinic, 72.42
      district hospital, 8.35
      regional hospital, 10.73
      medical center, 8.51
  table_4:
    title: Test scores without and with the autoencoder
    note: Means over the levels, each against the rest; accuracy is the share of visits placed right.
    query: >
      SELECT protocol, model, metric, value, ci_low, ci_high, safe FROM tested
      ORDER BY protocol, model DESC, k
    published: |
      protocol, model, auroc, accuracy, recall, specificity
      paper, dnn, 0.87,,,
      paper, ae_dnn, 0.90, 0.90, 0.94, 0.97
  figure_5:
    title: What moves the predictions most
    note: The paper's first three are MFPC, physician density and LFPC.
    draw: bars
    unit: Mean absolute contribution to a logit
    query: >
      SELECT 'protocol=' || protocol AS "set-up", feature, model, value, safe FROM (
        SELECT own.job.protocol AS protocol, own.job.model AS model, feature,
               avg(mean_abs_shap) AS value, bool_and(safe::BOOLEAN) AS safe
        FROM fitted.shap_importance own JOIN fitted.static_inputs input ON own.job = input.job AND feature = label
        GROUP BY ALL
      ) ORDER BY protocol, sum(value) OVER (PARTITION BY protocol, feature) DESC, feature, model DESC
  figure_6:
    title: Two visits' contributions to the logit of the level that they went to
    draw: bars
    unit: Contribution
    query: >
      SELECT 'protocol=' || protocol AS "set-up", 'a visit to ' || class AS visit, feature, model, value
      FROM contributions JOIN two_visits USING (protocol, class, example_id)
      ORDER BY protocol, class, sum(abs(value)) OVER (PARTITION BY protocol, class, feature) DESC, feature, model DESC

claims:
  - claim: The level is predicted with an AUROC of 0.87 or more, under the published set-up
    test: &reach ae_dnn's macro AUROC less 0.87, the lower of the paper's two. A bootstrap interval.
    query: FROM reaches WHERE protocol = 'paper'
  - claim: The autoencoder helps, under the published set-up
    test: &gain ae_dnn's macro AUROC less dnn's. Bootstrap intervals, unpaired.
    query: FROM gains WHERE protocol = 'paper'
  - claim: The provider's three inputs outweigh all others, under the published set-up
    test: &weight A visit's summed absolute contributions of MFPC, LFPC and physician density, less the rest. Paired t intervals over the explained visits.
    query: FROM outweighs WHERE protocol = 'paper'
  - claim: The level is predicted with an AUROC of 0.87 or more, under the safe set-up
    test: *reach
    query: FROM reaches WHERE protocol = 'safe'
  - claim: The autoencoder helps, under the safe set-up
    test: *gain
    query: FROM gains WHERE protocol = 'safe'
  - claim: The provider's three inputs outweigh all others, under the safe set-up
    test: *weight
    query: FROM outweighs WHERE protocol = 'safe'
