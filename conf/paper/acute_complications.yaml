defaults:
  - _shared
  - _self_

title: Acute complications, after the RNN-LR study of peritonitis
about: >-
  The paper studied 6,545 patients after surgery for peritonitis, of whom 41 developed hepatic
  encephalopathy (AHE) and 174 hepatorenal syndrome (HRS). Its data are private, so its values stand
  beside ours as a guide, not as a target. A trial is one seed: another split, and other first weights.

jobs:
  explained:
    words: protocol=paper model=rnn_lr extras=stays
  trials:
    words: protocol=paper extras=summaries
    over: {model: [mmcbr, fusion_cnn, tlstm, rnn_lr]}
    trials: ${profile.trials}
  ablated:
    words: protocol=paper model=rnn_lr model.regulator=false extras=summaries
    trials: ${profile.trials}
  imputed:
    words: protocol=paper extras=imputers model=lr imputer=median sampler=none
    trials: ${profile.hidings}

views:
  tested: >
    SELECT *, job.seed AS seed, place(model, 'mmcbr fusion_cnn tlstm rnn_lr') AS m,
           place(metric, 'precision recall f1 auroc weighted_f1') AS k
    FROM by_class('trials.metrics', 'trials.shareable') WHERE k IS NOT NULL
  unregulated: >
    SELECT *, job.seed AS seed FROM by_class('ablated.metrics', 'ablated.shareable')
  # Test rows over the rows that a trial learns from.
  overlap: >
    SELECT sum(n) FILTER (split = 'test') / sum(n) FILTER (split <> 'test') AS ratio
    FROM scores('trials.metrics') WHERE "group" = 'all' AND metric = 'auroc'
  leads: >
    SELECT metric, b.model AS rival, b.m, bool_and(a.safe AND b.safe) AS safe,
           paired(list(a.value - b.value), 0) AS plain,
           paired(list(a.value - b.value), any_value(ratio)) AS corrected
    FROM tested a JOIN tested b USING (seed, class, metric) CROSS JOIN overlap
    WHERE class = 'all' AND a.model = 'rnn_lr' AND b.model <> 'rnn_lr' GROUP BY 1, 2, 3
  curves: >
    SELECT job.model AS model, generate_subscripts(curve, 1) AS epoch, unnest(curve) AS value, safe
    FROM (SELECT job, (model::JSON -> 'validation_auroc')::DOUBLE[] AS curve FROM trials.manifest)
    JOIN tested USING (job) WHERE seed = '${seed}' AND class = 'all' AND metric = 'auroc'
  head: >
    SELECT feature AS predictor, split_part(feature, ':', 1) AS kind,
           sum(mean_abs_shap) / (SELECT count(DISTINCT class) FROM explained.shap_head_importance) AS value,
           kind <> 'Clinical field' OR substr(feature, 17) IN (SELECT label FROM explained.static_inputs WHERE safe::BOOLEAN) AS safe
    FROM explained.shap_head_importance GROUP BY feature

exhibits:
  figure_3:
    title: Length of stay, by outcome and sex
    note: The paper gives about 25 days with either complication, and 17 without.
    lacking: These data have no stay with an admission and a discharge date.
    draw: bars
    unit: Mean days
    query: >
      SELECT class, coalesce(sex::VARCHAR, 'unknown') AS sex, days AS value, patients > 10 AS safe
      FROM explained.stay_lengths ORDER BY ALL
  table_3:
    title: Error (NRMSE) in restoring hidden lab results
    note: The mean over the random choices of results to hide.
    format: .4f
    query: >
      SELECT imputer, format('{:.0f}% hidden', 100 * hidden_share) AS hidden, avg(nrmse) AS value, true AS safe
      FROM imputed.imputers GROUP BY imputer, hidden ORDER BY place(imputer, 'median mice softimpute knn autoencoder'), hidden
    published: |
      imputer, 20% hidden, 30% hidden
      mice, 0.8479, 0.8886
      softimpute, 0.8546, 0.9044
      knn, 1.0209, 1.0044
      autoencoder, 0.7926, 0.8453
  figure_5:
    title: Validation AUROC by epoch, in the first trial
    note: Training stops early. mmcbr has no epochs, so its line is level.
    draw: lines
    unit: AUROC
    query: >
      SELECT model, epoch, value, safe FROM curves
      UNION ALL
      SELECT model, unnest([1, last]), value, safe FROM scores('trials.metrics')
      JOIN (SELECT max(epoch) AS last, bool_and(safe) AS safe FROM curves) ON true
      WHERE (model, job.seed, split, "group", metric) = ('mmcbr', '${seed}', 'validation', 'all', 'auroc')
      ORDER BY ALL
  table_4:
    title: Each class against the rest, as the mean of the trials
    query: >
      SELECT model, class, metric, avg(value) AS value, bool_and(safe) AS safe FROM tested
      WHERE class <> 'all' GROUP BY model, class, metric, m, k ORDER BY m, class, k
    published: |
      model, class, precision, recall, f1, auroc
      mmcbr, AHE, 0.20, 0.17, 0.18, 0.50
      mmcbr, HRS, 0.09, 0.10, 0.10, 0.54
      mmcbr, none, 0.97, 0.96, 0.96, 0.54
      fusion_cnn, AHE, 0.12, 0.33, 0.18, 0.65
      fusion_cnn, HRS, 0.06, 0.38, 0.10, 0.67
      fusion_cnn, none, 0.97, 0.81, 0.88, 0.63
      tlstm, AHE, 0.09, 0.33, 0.14, 0.65
      tlstm, HRS, 0.05, 0.27, 0.09, 0.68
      tlstm, none, 0.97, 0.84, 0.90, 0.63
      rnn_lr, AHE, 0.21, 0.42, 0.28, 0.82
      rnn_lr, HRS, 0.08, 0.40, 0.13, 0.64
      rnn_lr, none, 0.98, 0.85, 0.91, 0.66
  table_logistic:
    title: Logistic regression on the same inputs, for scale
    note: The paper has no such model. It has median imputation and no sampling, in the first trial.
    query: >
      SELECT regexp_replace("group", '^class=', '') AS class, metric, value FROM scores('imputed.metrics')
      WHERE job.seed = '${seed}' AND split = 'test' AND ("group" = 'all' OR "group" LIKE 'class=%')
        AND metric IN ('precision', 'recall', 'specificity', 'f1', 'weighted_f1', 'auroc', 'auprc')
      ORDER BY ALL
  figure_6:
    title: AUROC and weighted F1 over the trials
    draw: boxes
    query: >
      SELECT metric, model, seed AS trials, value, safe FROM tested
      WHERE class = 'all' AND metric IN ('auroc', 'weighted_f1') ORDER BY k, m, seed::INTEGER
  table_5:
    title: rnn_lr against each rival, over the trials
    note: >-
      The p values are two-sided, so see the sign of the difference. The corrected one is Nadeau and
      Bengio's, which allows for the rows that trials share.
    format: .3g
    query: >
      SELECT metric, rival, unnest(['mean difference', 'paired t test p', 'corrected p']) AS statistic,
             unnest([plain.value, plain.p, corrected.p]) AS value, safe
      FROM (FROM leads WHERE metric IN ('auroc', 'weighted_f1') ORDER BY metric, m DESC)
    published: |
      metric, rival, paired t test p
      auroc, tlstm, <.001
      auroc, fusion_cnn, <.001
      auroc, mmcbr, <.001
      weighted_f1, tlstm, <.001
      weighted_f1, fusion_cnn, <.001
      weighted_f1, mmcbr, <.05
  table_6:
    title: Test patients of rnn_lr's first trial, by actual and predicted class
    query: >
      SELECT actual, 'predicted ' || guess AS predicted, value, true AS counted,
             [actual::VARCHAR, guess] <@ (SELECT list(class::VARCHAR) FROM explained.classes WHERE common::BOOLEAN) AS safe
      FROM (UNPIVOT explained.confusion_matrix ON * EXCLUDE (actual, job) INTO NAME guess VALUE value) ORDER BY ALL
    published: |
      actual, predicted AHE, predicted HRS, predicted none
      AHE, 5, 0, 7
      HRS, 1, 14, 20
      none, 18, 165, 1079
  figure_7:
    title: Precision and recall of rnn_lr's first trial
    note: At risks from 0.5% to 90%.
    draw: lines
    unit: precision
    query: >
      SELECT class, round(recall, 4) AS recall, max(precision) AS value FROM explained.thresholds
      WHERE "group" = 'all' AND flagged > 0 GROUP BY ALL ORDER BY ALL
  table_7:
    title: rnn_lr with and without its regulator, as the mean of the trials
    query: >
      SELECT class, unnest(['without', 'with']) AS regulator, metric,
             unnest([avg(b.value), avg(a.value)]) AS value, bool_and(a.safe AND b.safe) AS safe
      FROM tested a JOIN unregulated b USING (model, seed, class, metric)
      WHERE class <> 'all' GROUP BY class, metric, k ORDER BY class, regulator DESC, k
    published: |
      class, regulator, precision, recall, f1, auroc
      AHE, without, 0.16, 0.30, 0.21, 0.66
      AHE, with, 0.21, 0.42, 0.28, 0.82
      HRS, without, 0.07, 0.26, 0.11, 0.60
      HRS, with, 0.08, 0.40, 0.13, 0.64
      none, without, 0.97, 0.89, 0.93, 0.58
      none, with, 0.98, 0.85, 0.91, 0.66
  figure_8:
    title: The three kinds of predictor in rnn_lr's head
    draw: bars
    unit: Summed mean absolute contribution
    query: >
      SELECT kind, 'rnn_lr' AS model, sum(value) AS value, true AS safe FROM head GROUP BY kind ORDER BY kind
  figure_9:
    title: The 20 predictors that weigh most in rnn_lr's head
    note: In the paper, 7 of its 20 are recurrent units, and the fourth is a column of the regulator.
    draw: bars
    unit: Mean absolute contribution
    query: SELECT predictor, 'rnn_lr' AS model, value, safe FROM head ORDER BY value DESC, predictor LIMIT 20

claims:
  - claim: The autoencoder restores lab results best
    test: A rival's NRMSE less the autoencoder's. Paired t intervals over the random choices of results to hide.
    query: >
      SELECT format('{}, {:.0f}% hidden', a.imputer, 100 * hidden_share) AS comparison,
             unnest(paired(list(a.nrmse - b.nrmse), 0)), true AS safe
      FROM imputed.imputers a JOIN imputed.imputers b USING (job, hidden_share)
      WHERE b.imputer = 'autoencoder' AND a.imputer IN ('mice', 'softimpute', 'knn') GROUP BY 1 ORDER BY 1
  - claim: RNN-LR has a higher AUROC than its three rivals
    test: &corrected rnn_lr less each rival. Paired t intervals over the trials, with Nadeau and Bengio's correction.
    query: SELECT rival AS comparison, unnest(corrected), safe FROM leads WHERE metric = 'auroc' ORDER BY m
  - claim: RNN-LR has a higher weighted F1 than its three rivals
    test: *corrected
    query: SELECT rival AS comparison, unnest(corrected), safe FROM leads WHERE metric = 'weighted_f1' ORDER BY m
  - claim: The regulator helps
    test: AUROC with it, less without. A paired t interval over the trials, with Nadeau and Bengio's correction.
    query: >
      SELECT metric AS comparison, unnest(paired(list(a.value - b.value), any_value(ratio))),
             bool_and(a.safe AND b.safe) AS safe
      FROM tested a JOIN unregulated b USING (model, seed, class, metric) CROSS JOIN overlap
      WHERE class = 'all' AND metric = 'auroc' GROUP BY metric
  - claim: The recurrent units weigh more than the clinical fields or the regulator
    test: >-
      A patient's summed absolute contributions of the units, less those of each other kind, in the
      first trial. Paired t intervals over the explained patients.
    query: >
      SELECT kind AS comparison, unnest(paired(list(lead), 0)), count(*) > 10 AS safe FROM (
        SELECT kind, sum(abs(value) * (starts_with(feature, 'Recurrent')::INTEGER - starts_with(feature, kind)::INTEGER)) AS lead
        FROM explained.shap_head_values, (VALUES ('Clinical field'), ('Regulator column')) kinds(kind)
        GROUP BY kind, example_id
      ) GROUP BY kind ORDER BY kind
