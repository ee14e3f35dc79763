from .errors import DialogkitError as DialogkitError
from .records import Pair as Pair
from .workspace import Workspace as Workspace
