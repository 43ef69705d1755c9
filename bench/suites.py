"""What is measured in another way than by timing two commands. A new suite is a line of SUITES."""

from .figures import Suite
from .library import library
from .page import page
from .recording import recording
from .viewer import view

SUITES: dict[str, Suite] = {
    "library": library,
    "record": recording,
    "view": view,
    "page": page,
}
