"""The table of contrastive methods."""

from styleprint.method.objectives.moco import Moco
from styleprint.method.objectives.simclr import Simclr
from styleprint.method.objectives.simsiam import Simsiam
from styleprint.method.objectives.vicreg import Vicreg

METHODS = {"moco": Moco, "simclr": Simclr, "simsiam": Simsiam, "vicreg": Vicreg}
