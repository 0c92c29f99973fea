# How a paper is declared: see docs/papers.md.
views: {}
macros:
  # The model's own metrics, in the only fold or the folds' mean. `fewest` is a fold's examples.
  - >
    scores(metrics) AS TABLE
    SELECT *, min(n) OVER (PARTITION BY job.name, split, "group") AS fewest
    FROM query_table(metrics) WHERE model NOT IN ('baseline', 'difference')
    QUALIFY fold::VARCHAR = max(fold::VARCHAR) OVER (PARTITION BY job.name)
  # Those of the test rows, for everyone (the class `all`) and by class.
  - >
    by_class(metrics, shareable) AS TABLE
    SELECT own.*, regexp_replace("group", '^class=', '') AS class, cleared.job IS NOT NULL AS safe
    FROM scores(metrics) own LEFT JOIN query_table(shareable) cleared USING (job, model, "group", metric)
    WHERE split = 'test' AND ("group" = 'all' OR "group" LIKE 'class=%')
  - >
    around(middle, reach) AS {'value': middle, 'ci_low': middle - reach, 'ci_high': middle + reach}
  # As if the two were independent. Where they share patients, the true interval is narrower.
  - >
    less(a, b) AS around(
      a.value - b.value, sqrt((a.ci_high - a.ci_low) ** 2 + (b.ci_high - b.ci_low) ** 2) / 2)
  # For ORDER BY: a name's place in a list.
  - >
    place(name, names) AS list_position(string_split(names, ' '), name)
  # The cost paper's three measures, with its order. A tenth of 110 examples is over 10 patients.
  - >
    cost_scores(metrics) AS TABLE
    SELECT *, fewest >= 110 AS safe, place(target, 'pmpm log_pmpm pctl_pmpm') AS t,
           place(model, 'lr lasso gbm retain') AS m, place(metric, 'r2 rank_rmse rank_rmse_top10') AS k
    FROM scores(metrics) WHERE "group" = 'all' AND k IS NOT NULL
