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
    figure_(9|10|11): 50%
    retain: 0.03
    gbm: 0.01
    lasso|lr: 0.002
acute_complications:
  public: physionet2012
  simulated: 6545
  summarised: [figure_5, figure_7, figure_9, table_5]
  tolerances: {}
chronic_risk:
  public: meps
  simulated: 2500
  summarised: [figure_5, figure_profiles, table_profiles]
  tolerances: {}
hospital_choice:
  public: meps
  simulated: 1500
  summarised: [figure_6]
  tolerances: {}
