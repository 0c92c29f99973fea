defaults:
  - _shared
  - _self_

title: Next period's cost, after Yang et al. (2018)
about: >-
  The paper studied 1.7 million adults in Texas Medicaid, 2011-2014. Its data are private, so its
  values stand beside ours as a guide, not as a target. Its RNN is our retain.

jobs:
  described:
    command: describe
    words: protocol=paper
  baseline:
    words: protocol=paper features=cost_only history=1 period=quarter
    over:
      target: [pmpm, log_pmpm, pctl_pmpm]
      model: &models [lr, lasso, gbm, retain]
  periods:
    words: protocol=paper features=cost_only history=1
    over: {period: [half, year], target: "${profile.targets}", model: *models}
  histories:
    words: protocol=paper features=paper period=quarter
    over: {history: [1, 2, 3, 4], target: "${profile.targets}", model: *models}
  refitted:
    words: protocol=paper features=paper period=quarter history=4 target=pctl_pmpm extras=stability
    over: {model: [lasso, gbm, retain]}

views:
  persisting: >
    SELECT cohort, period_months AS months, lag, ['1 period', '2 periods', '3 periods'][lag] || ' later' AS later,
           correlation, stay_top10_pct, top10_mean_pctl, top10_sd_pctl, members, top10, safe
    FROM described.persistence JOIN (
      SELECT cohort, period_months, lag, avg(members) AS members, avg(top10) AS top10,
             min(least(stayed, top10 - stayed)) > 10 AS safe
      FROM described.period_pairs GROUP BY ALL
    ) USING (cohort, period_months, lag)
  correlations: >
    SELECT *, unnest(around(correlation, 1.96 * (1 - correlation ** 2) / sqrt(members)))
    FROM persisting
  staying: >
    SELECT *, unnest(around(stay_top10_pct, 1.96 * sqrt(stay_top10_pct * (100 - stay_top10_pct) / top10)))
    FROM persisting
  later_percentiles: >
    SELECT cohort, months, later, safe, unnest(['mean', 'sd']) AS statistic,
           unnest([top10_mean_pctl, top10_sd_pctl]) AS value
    FROM persisting
  cells: >
    SELECT cohort, among, period_months || '-month periods' AS periods, earlier AS "earlier percentile",
           later AS "later percentile", members AS value, true AS counted, true AS safe
    FROM described.percentile_cells ORDER BY period_months, earlier, later
  one_quarter: FROM cost_scores('baseline.metrics') WHERE split <> 'validation'
  by_period: >
    FROM (
      SELECT * EXCLUDE (job), if(job.period = 'half', 6, 12) AS months FROM cost_scores('periods.metrics')
      UNION ALL SELECT * EXCLUDE (job), 3 FROM one_quarter
    ) WHERE split = 'test' QUALIFY count(DISTINCT months) OVER (PARTITION BY target) > 1
  by_history: >
    SELECT *, job.history::INTEGER AS quarters FROM cost_scores('histories.metrics') WHERE split = 'test'
  longest: >
    SELECT *, job.target AS target, job.model AS model FROM histories.predictions
    WHERE split = 'test' AND job.history = '4'
  # Of each test example: what retain saves on gbm, and what R² divides by.
  squared_errors: >
    SELECT target, a.patient_id, (b.y_true - b.y_pred) ** 2 - (a.y_true - a.y_pred) ** 2 AS saved,
           (a.y_true - avg(a.y_true) OVER (PARTITION BY target, fold)) ** 2 AS spread
    FROM longest a JOIN longest b USING (target, fold, example_id)
    WHERE a.model = 'retain' AND b.model = 'gbm'
  # Of the sampled test patients, the one with the highest mean score.
  one_patient: >
    SELECT job.model AS model, format('Score {:.3f}, sd {:.3f}', score.refit_mean, score.refit_sd) AS score,
           steps_ago, coalesce("when", '') AS "when", feature, own.refit_mean AS value, own.refit_sd AS sd
    FROM refitted.timelines own JOIN refitted.refit_scores score USING (job, example_id)
    WHERE feature <> 'base' AND example_id = (
      SELECT example_id FROM refitted.refit_scores GROUP BY ALL ORDER BY avg(refit_mean) DESC, 1 LIMIT 1)
    ORDER BY abs(own.refit_mean) DESC, feature, steps_ago
  wobbles: >
    SELECT job.model AS model, example_id, sum(refit_sd) / sum(abs(refit_mean)) AS wobble
    FROM refitted.timelines WHERE feature <> 'base' GROUP BY ALL

exhibits:
  table_1:
    title: Correlation of cost percentiles, all adults
    query: SELECT months, later, value, safe FROM correlations WHERE cohort = 'all' ORDER BY ALL
    published: |
      months, 1 period later, 2 periods later, 3 periods later
      1, 0.564, 0.526, 0.521
      3, 0.651, 0.584, 0.516
      6, 0.653, 0.566, 0.515
      12, 0.676, 0.594,
  table_2:
    title: Percent of the top 10% who stay there, all adults
    format: .2f
    query: SELECT months, later, value, safe FROM staying WHERE cohort = 'all' ORDER BY ALL
    published: |
      months, 1 period later, 2 periods later, 3 periods later
      1, 45.61, 43.10, 47.89
      3, 53.76, 50.16, 47.57
      6, 58.38, 53.76, 51.00
      12, 61.13, 55.25,
  table_3:
    title: Later percentile of the top 10%, all adults
    format: .2f
    query: >
      SELECT months, statistic, later, value, safe FROM later_percentiles WHERE cohort = 'all' ORDER BY ALL
    published: |
      months, statistic, 1 period later, 2 periods later, 3 periods later
      1, mean, 72.19, 68.98, 72.70
      1, sd, 33.36, 35.88, 33.76
      3, mean, 80.84, 78.12, 76.58
      3, sd, 24.42, 27.09, 28.09
      6, mean, 83.13, 80.60, 79.33
      6, sd, 21.11, 23.37, 24.12
      12, mean, 85.39, 82.91,
      12, sd, 18.01, 20.19,
  figure_2:
    title: Cost percentiles in two periods, all adults
    <<: &density
      note: The periods lie on either side of the data's last New Year. Members without cost share one percentile.
      draw: density
      unit: Members
    query: SELECT * EXCLUDE (cohort, among) FROM cells WHERE cohort = 'all' AND among = 'all'
  figure_3:
    title: The same for the earlier top 10%
    <<: *density
    query: SELECT * EXCLUDE (cohort, among) FROM cells WHERE cohort = 'all' AND among = 'top10'
  table_4:
    title: Correlation of cost percentiles, diabetes
    query: SELECT months, later, value, safe FROM correlations WHERE cohort = 'diabetes' ORDER BY ALL
    published: |
      months, 1 period later, 2 periods later, 3 periods later
      1, 0.611, 0.566, 0.553
      3, 0.649, 0.592, 0.559
      6, 0.662, 0.594, 0.541
      12, 0.675, 0.581,
  table_5:
    title: Percent of the top 10% who stay there, diabetes
    format: .2f
    query: SELECT months, later, value, safe FROM staying WHERE cohort = 'diabetes' ORDER BY ALL
    published: |
      months, 1 period later, 2 periods later, 3 periods later
      1, 44.28, 40.89, 39.28
      3, 45.00, 41.31, 39.56
      6, 48.21, 44.01, 41.63
      12, 52.66, 46.46,
  table_6:
    title: Later percentile of the top 10%, diabetes
    format: .2f
    query: >
      SELECT months, statistic, later, value, safe FROM later_percentiles
      WHERE cohort = 'diabetes' ORDER BY ALL
    published: |
      months, statistic, 1 period later, 2 periods later, 3 periods later
      1, mean, 76.33, 74.08, 73.30
      1, sd, 25.80, 27.43, 27.78
      3, mean, 78.39, 75.98, 74.93
      3, sd, 23.24, 24.92, 25.52
      6, mean, 80.43, 77.95, 76.50
      6, sd, 21.75, 23.60, 24.50
      12, mean, 83.07, 79.85,
      12, sd, 19.61, 22.27,
  figure_4:
    title: Cost percentiles in two periods, diabetes
    <<: *density
    query: SELECT * EXCLUDE (cohort, among) FROM cells WHERE cohort = 'diabetes' AND among = 'all'
  figure_5:
    title: The same for the earlier top 10% with diabetes
    <<: *density
    query: SELECT * EXCLUDE (cohort, among) FROM cells WHERE cohort = 'diabetes' AND among = 'top10'
  table_7:
    title: Correlation of cost percentiles, by cohort
    query: >
      SELECT months, lag, cohort, value, safe FROM correlations
      ORDER BY months, lag, place(cohort, 'all diabetes copd hypertension asthma'), cohort
    published: |
      months, lag, all, diabetes, copd, hypertension, asthma
      1, 1, 0.564, 0.611, 0.591, 0.588, 0.587
      1, 2, 0.526, 0.566, 0.548, 0.543, 0.548
      1, 3, 0.521, 0.553, 0.526, 0.530, 0.533
      3, 1, 0.651, 0.649, 0.611, 0.629, 0.640
      3, 2, 0.584, 0.592, 0.554, 0.572, 0.600
      3, 3, 0.516, 0.559, 0.526, 0.541, 0.567
      6, 1, 0.653, 0.662, 0.626, 0.644, 0.680
      6, 2, 0.566, 0.594, 0.568, 0.581, 0.624
      6, 3, 0.515, 0.541, 0.522, 0.530, 0.585
      12, 1, 0.676, 0.675, 0.651, 0.664, 0.718
      12, 2, 0.594, 0.581, 0.563, 0.570, 0.631
  table_8:
    title: Next quarter from the last quarter's cost alone
    note: rank_rmse is the error of the percentile, and top10 that of the costliest 10%.
    query: >
      SELECT target, model, split || ' ' || replace(metric, 'rank_rmse_', '') AS measure,
             value, ci_low, ci_high, safe
      FROM one_quarter ORDER BY t, m, split DESC, k
    published: |
      target, model, train r2, train rank_rmse, train top10, test r2, test rank_rmse, test top10
      pmpm, lr, 0.145, 0.306, 0.264, 0.141, 0.306, 0.264
      pmpm, lasso, 0.145, 0.306, 0.265, 0.141, 0.306, 0.264
      pmpm, gbm, 0.199, 0.317, 0.270, 0.172, 0.314, 0.272
      pmpm, retain, 0.302, 0.201, 0.180, 0.298, 0.204, 0.183
      log_pmpm, lr, 0.401, 0.306, 0.265, 0.402, 0.306, 0.264
      log_pmpm, lasso, 0.401, 0.306, 0.265, 0.402, 0.306, 0.264
      log_pmpm, gbm, 0.399, 0.316, 0.267, 0.394, 0.314, 0.269
      log_pmpm, retain, 0.445, 0.220, 0.184, 0.442, 0.223, 0.187
      pctl_pmpm, lr, 0.399, 0.306, 0.265, 0.400, 0.306, 0.264
      pctl_pmpm, lasso, 0.398, 0.306, 0.265, 0.400, 0.306, 0.264
      pctl_pmpm, gbm, 0.384, 0.314, 0.275, 0.382, 0.312, 0.277
      pctl_pmpm, retain, 0.405, 0.232, 0.203, 0.400, 0.235, 0.203
  figure_6:
    title: Test scores by the length of a period, from cost alone
    note: &whiskers Thin lines are 95% intervals.
    draw: lines
    query: >
      SELECT target, metric, model, months, value, ci_low, ci_high, safe FROM by_period
      ORDER BY t, k, m, months
  figure_7:
    title: Test scores with and without demographics and codes
    note: *whiskers
    draw: bars
    query: >
      SELECT target, metric, model, inputs, value, ci_low, ci_high, safe FROM (
        SELECT * EXCLUDE (job), 'cost alone' AS inputs FROM one_quarter
        WHERE split = 'test' AND target IN (SELECT target FROM by_history)
        UNION ALL BY NAME SELECT * EXCLUDE (job), 'with codes' AS inputs FROM by_history WHERE quarters = 1
      ) ORDER BY t, k, m, inputs
  figure_8:
    title: Test scores by the number of past quarters
    note: Thin lines are 95% intervals. A longer history needs longer coverage, so the cohort shrinks.
    draw: lines
    query: >
      SELECT target, metric, model, quarters, value, ci_low, ci_high, safe FROM by_history
      ORDER BY t, k, m, quarters
  figure_9:
    title: One patient's contributions by lasso
    <<: &dots
      note: A dot stands at the mean over bootstrap refits, and is the wider the more they differ.
      draw: dots
      unit: the percentile
    query: SELECT * EXCLUDE (model) FROM one_patient WHERE model = 'lasso'
  figure_10:
    title: The same patient's by gbm
    <<: *dots
    query: SELECT * EXCLUDE (model) FROM one_patient WHERE model = 'gbm'
  figure_11:
    title: The same patient's by retain
    <<: *dots
    query: SELECT * EXCLUDE (model) FROM one_patient WHERE model = 'retain'

claims:
  - claim: Longer periods correlate more
    test: The correlation one period later, less that of the next shorter period. Normal intervals for one pair of periods.
    query: >
      SELECT a.months || ' less ' || b.months || ' months' AS comparison, unnest(less(a, b)), a.safe AND b.safe AS safe
      FROM correlations a JOIN correlations b USING (cohort, lag)
      WHERE cohort = 'all' AND lag = 1 AND [a.months, b.months] IN ([3, 1], [6, 3], [12, 6]) ORDER BY a.months
  - claim: The correlation fades with distance
    test: The correlation one period later, less that three periods later. Normal intervals for one pair of periods.
    query: >
      SELECT months || ' months' AS comparison, unnest(less(a, b)), a.safe AND b.safe AS safe
      FROM correlations a JOIN correlations b USING (cohort, months)
      WHERE cohort = 'all' AND a.lag = 1 AND b.lag = 3 ORDER BY months
  - claim: More of the top 10% stay there over a year than over a month
    test: The difference in points. Binomial intervals for one pair of periods.
    query: >
      SELECT '12 less 1 months' AS comparison, unnest(less(a, b)), a.safe AND b.safe AS safe
      FROM staying a JOIN staying b USING (cohort, lag)
      WHERE cohort = 'all' AND lag = 1 AND a.months = 12 AND b.months = 1
  - claim: Chronic cohorts persist much as all adults do
    test: >-
      0.07, the widest gap in the paper's Table 7, less the gap in the correlation one year later.
      Normal intervals for one pair of periods.
    query: >
      SELECT a.cohort AS comparison, unnest(around(0.07 - abs(a.value - b.value), less(a, b).ci_high - less(a, b).value)),
             a.safe AND b.safe AS safe
      FROM correlations a JOIN correlations b USING (months, lag)
      WHERE months = 12 AND lag = 1 AND a.cohort <> 'all' AND b.cohort = 'all' ORDER BY 1
  - claim: The costliest 10% are ranked with less error than everyone
    test: From cost alone, the percentile's RMSE for all less that for the top 10%. Bootstrap intervals, unpaired.
    query: >
      SELECT model AS comparison, unnest(less(a, b)), a.safe FROM one_quarter a JOIN one_quarter b USING (target, model, split)
      WHERE split = 'test' AND target = 'pctl_pmpm' AND a.k = 2 AND b.k = 3 ORDER BY a.m
  - claim: From cost alone, the RNN ranks better than GBM
    test: The percentile's RMSE of gbm less that of retain. Bootstrap intervals, unpaired.
    query: >
      SELECT target AS comparison, unnest(less(a, b)), a.safe FROM one_quarter a JOIN one_quarter b USING (target, metric, split)
      WHERE split = 'test' AND metric = 'rank_rmse' AND a.model = 'gbm' AND b.model = 'retain' ORDER BY a.t
  - claim: With codes and four quarters, the RNN beats GBM
    test: R² of retain less that of gbm, over all test periods. Paired t intervals over the patients.
    query: >
      SELECT target AS comparison, unnest(paired(list(lead), 0)), count(*) > 10 AS safe FROM (
        SELECT target, sum(saved) * count(*) OVER same / sum(sum(spread)) OVER same AS lead
        FROM squared_errors GROUP BY target, patient_id WINDOW same AS (PARTITION BY target)
      ) GROUP BY target ORDER BY target
  - claim: A year is predicted better than a quarter
    test: R² of the percentile, from cost alone. Bootstrap intervals, unpaired.
    query: >
      SELECT model AS comparison, unnest(less(a, b)), a.safe AND b.safe AS safe
      FROM by_period a JOIN by_period b USING (target, metric, model)
      WHERE metric = 'r2' AND target = 'pctl_pmpm' AND a.months = 12 AND b.months = 3 ORDER BY a.m
  - claim: Demographics and codes help
    test: R² of the percentile with them, less that from cost alone. Bootstrap intervals, unpaired.
    query: >
      SELECT model AS comparison, unnest(less(a, b)), a.safe FROM by_history a JOIN one_quarter b USING (target, metric, model, split)
      WHERE metric = 'r2' AND target = 'pctl_pmpm' AND quarters = 1 ORDER BY a.m
  - claim: More past quarters help
    test: R² of the percentile from four quarters, less that from one, which has a larger cohort. Bootstrap intervals, unpaired.
    query: >
      SELECT model AS comparison, unnest(less(a, b)), a.safe FROM by_history a JOIN by_history b USING (target, metric, model)
      WHERE metric = 'r2' AND target = 'pctl_pmpm' AND a.quarters = 4 AND b.quarters = 1 ORDER BY a.m
  - claim: Contributions are steadiest by LASSO, then GBM, then the RNN
    test: >-
      A patient's standard deviations over the refits, summed, as a share of their summed absolute
      contributions. Paired t intervals over the sampled patients.
    query: >
      SELECT a.model || ' less ' || b.model AS comparison, unnest(paired(list(a.wobble - b.wobble), 0)), count(*) > 10 AS safe
      FROM wobbles a JOIN wobbles b USING (example_id)
      WHERE [a.model, b.model] IN (['gbm', 'lasso'], ['retain', 'gbm']) GROUP BY 1 ORDER BY 1
