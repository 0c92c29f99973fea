# For a number: how far test patients' contributions move when the model is refitted.
stability:
  _target_: clinrisk_cli.report.extras.stability
  patients: 50
  refits: 10  # on bootstrap samples of the training patients
