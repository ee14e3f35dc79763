from .errors import DialogkitError as DialogkitError
from .records import Pair as Pair
from .scraping.step import remove as remove
from .scraping.step import scrape as scrape
from .workspace import Workspace as Workspace
