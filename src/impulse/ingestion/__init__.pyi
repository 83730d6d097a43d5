from .api import ingest as ingest
from .api import remove as remove
from .api import tag as tag
from .options import IngestOptions as IngestOptions
from .summary import FileResult as FileResult
from .summary import IngestSummary as IngestSummary
from .uploads import Uploads as Uploads
