"""What is measured in another way than by timing two commands. A new suite is a line of SUITES."""

from .clock_sync import clock_sync
from .cluster import cluster
from .figures import Suite
from .library import library
from .matrix import matrix
from .page import page
from .python import python
from .recording import recording
from .scale import scale
from .viewer import view

SUITES: dict[str, Suite] = {
    "clock-sync": clock_sync,
    "library": library,
    "record": recording,
    "python": python,
    "cluster": cluster,
    "view": view,
    "page": page,
    "matrix": matrix,
    "scale": scale,
}
