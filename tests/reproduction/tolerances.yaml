# How far a figure may move from its record, as a difference or as a percentage of it. The first
# pattern found in a figure's name applies. Without one, it may move by a millionth of its size.
# Another CPU rounds otherwise, which can send a network as far astray as another seed does.
#
# A `summarised` exhibit is recorded as one figure, since it has thousands, or its rows change.
medicaid_pmpm:
  public: meps
  simulated: 3000  # patients
  summarised: [figure_2, figure_3, figure_4, figure_5, figure_9, figure_10, figure_11]
  tolerances:
    figure_(9|10|11): 25%
    retain: 0.02
    gbm: 0.005
    lasso|lr: 0.001

acute_complications:
  public: physionet2012
  simulated: 6545
  summarised: [figure_5, figure_7, figure_9]
  tolerances:
    table_3 / autoencoder: 0.03
    table_3: 0.002
    table_logistic: 0.005
    table_[47].*AHE: 0.4  # 8 test cases
    table_4 / mmcbr|figure_6.*mmcbr: 0.05
    table_4 / (tlstm|fusion_cnn)|figure_(5|6.*(tlstm|fusion_cnn)): 0.1
    # With the paper's optimiser, rounding decides whether rnn_lr's recurrent layers learn at all.
    # So the rest is held to little more than being there.
    table_5.* p$: 1
    table_6: 800
    figure_[89]: 2
    table_[457]|figure_[67]: 0.4

chronic_risk:
  public: meps
  simulated: 2500
  summarised: [figure_5, figure_profiles, table_profiles]
  tolerances:
    figure_5: 30%
    table_recall / all: 0.05
    auroc: 0.2
    table_recall / (5192|5424|6313): 0.2
    table_recall: 0.7  # of groups with a few test examples

hospital_choice:
  public: meps
  simulated: 1500
  summarised: [figure_5, figure_6]
  tolerances:
    table_[123]: 0.01%  # means of float32 inputs
    table_4.*auroc: 0.02
    table_4: 0.08
    figure_[56]: 40%
