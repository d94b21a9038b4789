"""Phonara finds signs of Parkinson's disease and cognitive impairment in speech.

It is a research tool, and does not diagnose. Keyword arguments are the command line's flags, with
underscores for hyphens. The scikit-learn estimators are in `phonara.estimators`.
"""

from ._batches import measure, transcribe
from ._core import VERSION, Error
from ._inputs import Audio
from ._model import Model, load
from ._study import Study, study

__version__ = VERSION
__all__ = ["Audio", "Error", "Model", "Study", "load", "measure", "study", "transcribe"]
