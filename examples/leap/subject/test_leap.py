"""Prints nothing, so that equal answers get equal episode ids."""

import sys

from leap import is_leap

CASES = {1900: False, 2000: True, 2023: False, 2024: True}
sys.exit(any(is_leap(year) != leap for year, leap in CASES.items()))
