defaults:
  - _shared
  - _self_

title: Chronic risk groups, after Hijosa-Guzmán et al. (2024)
about: >-
  The paper studied the drugs and 3M Clinical Risk Groups (CRGs) of one Spanish hospital's patients
  over four years. Its data are private, so its values stand beside ours as a guide, not as a target.
  Groups named after conditions, such as HT+DM, come from an open rule. They are like the paper's
  CRGs, and not the same. Where the data have no drugs, other codes stand in for them.

jobs:
  fitted:
    words: protocol=paper extras=risk_groups
    over: {model: [gru, gru_age]}

views:
  # The paper's groups, under their CRG code and under the open rule's name.
  named: >
    SELECT unnest([crg::VARCHAR, conditions]) AS class, crg || ' ' || conditions AS "group", crg // 1000 AS level
    FROM (VALUES (5179, 'HF'), (5192, 'HT'), (5424, 'DM'), (6190, 'HF+COPD'), (6191, 'HF+DM'), (6313, 'HT+DM'),
                 (7060, 'HF+DM+COPD'), (7080, 'HF+DM+other'), (7081, 'HF+COPD+other'), (7140, 'HT+DM+other')) groups(crg, conditions)
  sizes: >
    SELECT coalesce("group", own.class::VARCHAR) AS "like", own.* FROM fitted.classes own
    LEFT JOIN named ON named.class = own.class::VARCHAR WHERE job.model = 'gru' ORDER BY 1
  tested: >
    SELECT own.*, coalesce(named."group", class) AS "like", level
    FROM by_class('fitted.metrics', 'fitted.shareable') own LEFT JOIN named USING (class)
  profiles: >
    SELECT code, label, selected, class, value
    FROM (UNPIVOT fitted.drug_profiles ON * EXCLUDE (code, label, selected, job) INTO NAME class VALUE value)
    WHERE job.model = 'gru'

exhibits:
  figure_1:
    title: Moves between levels from year to year
    note: Wider lines have more patients. Red rises and blue falls.
    draw: flows
    query: >
      SELECT year, from_level, to_level, patients AS value, true AS counted, true AS safe
      FROM fitted.level_flows WHERE job.model = 'gru' ORDER BY ALL
  table_groups:
    title: The groups' sizes
    note: >-
      Ours count the examples, which need two years in a row; the paper's patients a year count
      everyone in a group. Design examples train or validate. The quick profile counts a sample of them.
    format: .1f
    query: >
      SELECT "like", unnest(['patients a year', 'women %', 'mean age', 'sd of age', 'design', 'test']) AS statistic,
             unnest([per_index_time, women_pct::DOUBLE, age_mean::DOUBLE, age_sd::DOUBLE, design, test]) AS value,
             unnest([true, false, false, false, true, true]) AS counted, counted OR safe::BOOLEAN AS safe
      FROM sizes
    published: |
      like, patients a year, women %, mean age, sd of age, design, test
      5179 HF, 144.5, 66.05, 70.3, 14.3, 328, 64
      5192 HT, 13307.7, 55.0, 58.6, 12.4, 1937, 736
      5424 DM, 2782.2, 40.1, 54.4, 15.4, 950, 593
      6190 HF+COPD, 128.5, 42.1, 74.1, 13.1, 255, 91
      6191 HF+DM, 153.7, 62.9, 73.4, 12.3, 323, 97
      6313 HT+DM, 4061.7, 49.8, 64.5, 11.6, 1306, 652
      7060 HF+DM+COPD, 204.5, 55.3, 76.6, 10.8, 375, 207
      7080 HF+DM+other, 112.5, 60.6, 76.3, 12.4, 217, 88
      7081 HF+COPD+other, 231.7, 53.1, 80.7, 11.4, 436, 182
      7140 HT+DM+other, 3606, 56.7, 68.5, 11.3, 629, 344
  table_selection:
    title: Codes before and after selection by profile
    format: ",.0f"
    query: >
      SELECT 'codes' AS "of", unnest(['all', 'selected']) AS kept,
             unnest([count(DISTINCT code), count(DISTINCT code) FILTER (selected::BOOLEAN)]) AS value, true AS safe
      FROM profiles
    published: |
      of, all, selected
      codes, 3430, 161
  table_profiles:
    title: Percent of each group's training examples with a selected code in a year
    format: .1f
    query: SELECT label, class, value FROM profiles WHERE selected::BOOLEAN ORDER BY code, class
  figure_profiles:
    title: The profiles of the 40 commonest codes
    draw: grid
    unit: "% with the code in a year"
    query: >
      SELECT class, regexp_replace(code, '^[^:]*:', '') AS code, value
      FROM (SELECT *, max(value) OVER (PARTITION BY code) AS most FROM profiles)
      QUALIFY dense_rank() OVER (ORDER BY most DESC, code) <= 40 ORDER BY 2, 1
  figure_5:
    title: Test examples by actual and predicted group
    note: The paper finds over 70% of each level 5 group, and about 50% of the others.
    draw: grid
    unit: "% of the actual group"
    query: >
      SELECT job.model AS model, actual::VARCHAR AS actual, predicted,
             100 * examples / sum(examples) OVER (PARTITION BY job, actual) AS value
      FROM (UNPIVOT fitted.confusion_matrix ON * EXCLUDE (actual, job) INTO NAME predicted VALUE examples) ORDER BY ALL
  table_recall:
    title: Recall and AUROC by group
    note: Recall is the diagonal of Figure 5. `all` is the mean of the groups.
    query: >
      SELECT "like", model || ' ' || metric AS measure, value, ci_low, ci_high, safe FROM tested
      WHERE metric IN ('recall', 'auroc') ORDER BY "like", metric DESC, model

claims:
  - claim: Over 70% of each single-condition group are found
    test: gru's recall less 0.7. Bootstrap intervals.
    query: >
      SELECT class AS comparison, value - 0.7 AS value, ci_low - 0.7 AS ci_low, ci_high - 0.7 AS ci_high, safe
      FROM tested WHERE model = 'gru' AND metric = 'recall' AND level = 5 AND value NOT NULL ORDER BY 1
  - claim: About half of the groups with several conditions are found
    test: The mean of gru's recall over those groups, less 0.4. From each group's bootstrap interval.
    query: >
      SELECT 'levels 6 and 7' AS comparison, bool_and(safe) AS safe,
             unnest(around(avg(value) - 0.4, sqrt(sum((ci_high - ci_low) ** 2)) / 2 / count(value)))
      FROM tested WHERE model = 'gru' AND metric = 'recall' AND level > 5 HAVING count(value) > 0
  - claim: The network beats chance
    test: gru's macro AUROC less 0.5. A bootstrap interval.
    query: >
      SELECT metric AS comparison, value - 0.5 AS value, ci_low - 0.5 AS ci_low, ci_high - 0.5 AS ci_high, safe
      FROM tested WHERE model = 'gru' AND metric = 'auroc' AND class = 'all'
  - claim: Age adds little
    test: 0.05 less what gru_age gains over gru, in mean recall and in macro AUROC. Bootstrap intervals, unpaired.
    query: >
      SELECT metric AS comparison, unnest(around(0.05 - less(a, b).value, less(a, b).ci_high - less(a, b).value)),
             a.safe AND b.safe AS safe
      FROM tested a JOIN tested b USING (class, metric)
      WHERE class = 'all' AND metric IN ('recall', 'auroc') AND a.model = 'gru_age' AND b.model = 'gru' ORDER BY 1
