"""A paper's tables, figures and claims, from the files of ordinary runs. See conf/paper/."""
