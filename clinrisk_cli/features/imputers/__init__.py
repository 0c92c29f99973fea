"""Imputers, which fill the unknown cells of `Inputs.values`: one file each."""

from clinrisk_cli.features.imputers.base import Imputer
from clinrisk_cli.features.imputers.comparison import compare_imputers

__all__ = ["Imputer", "compare_imputers"]
