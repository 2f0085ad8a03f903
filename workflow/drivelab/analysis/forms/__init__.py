"""The forms of exhibit that recur. Each gives its chart or table, its data and its remarks."""

from drivelab.analysis.forms.bars import Bars
from drivelab.analysis.forms.curves import Curves
from drivelab.analysis.forms.over_time import OverTime, Timeline, XScale
from drivelab.analysis.forms.table import Table

__all__ = ["Bars", "Curves", "OverTime", "Table", "Timeline", "XScale"]
