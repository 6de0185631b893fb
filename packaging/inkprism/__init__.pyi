# The names of the front door, for type checkers and for lazy-loader, which reads only relative imports.
from .app.engine.result import Result as Result
from .app.workflows.capture import capture_simulated as capture_simulated
from .app.workflows.codes.check import check_code as check_code
from .app.workflows.codes.enrol import enrol_codes as enrol_codes
from .app.workflows.codes.templates import generate_code as generate_code
from .app.workflows.inks.bands import choose_bands as choose_bands
from .app.workflows.inks.compare import compare_inks as compare_inks
from .app.workflows.inks.count import examine_inks as examine_inks
from .app.workflows.inks.pages import compare_pages as compare_pages
from .app.workflows.loading import load_result as load_result
from .app.workflows.maps.examination import compute_map as compute_map
from .app.workflows.mask import find_writing as find_writing
from .app.workflows.separate.examination import separate_sides as separate_sides
from .app.workflows.writers.compare import compare_writers as compare_writers
from .app.workflows.writers.galleries import enrol_writers as enrol_writers
from .app.workflows.writers.identify import identify_writer as identify_writer
from .core.cube import Cube as Cube
from .core.cube import Kind as Kind
from .core.errors import CancelledError as CancelledError
from .core.errors import InkprismError as InkprismError
from .core.errors import InputError as InputError
from .core.formats import ReadOptions as ReadOptions
from .core.formats import open_cube as open_cube
from .core.progress import Progress as Progress
from .core.regions import Region as Region
from .core.regions import load_region as load_region

__version__: str
