"""The cards of the page, by the view that an entity declares. assets/main.js has what draws each `kind` of card."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from impulse.entities import views
from impulse.gold.contents import StoredEntity
from impulse.gold.results import Results
from impulse.html.cards.base import Cards
from impulse.html.cards.curves import CurveCards
from impulse.html.cards.exposures import ExposureCards
from impulse.html.cards.formulas import FormulaCards
from impulse.html.cards.histograms import HistogramCards
from impulse.html.cards.kpis import KpiCards
from impulse.html.cards.labels import LabelCards
from impulse.html.cards.limits import LimitCards
from impulse.html.cards.overlays import OverlayCards
from impulse.html.cards.profiles import ProfileCards
from impulse.html.cards.rows import RowCards
from impulse.html.cards.spectra import SpectrumCards
from impulse.html.cards.statistics import StatisticsCards
from impulse.html.cards.traces import EventCards

BY_VIEW: Mapping[type[views.View], type[Cards]] = {
    views.BarsView: HistogramCards,
    views.HeatMapView: HistogramCards,
    views.ProfileView: ProfileCards,
    views.ExposureView: ExposureCards,
    views.LabelsView: LabelCards,
    views.CurveView: CurveCards,
    views.SpectrumView: SpectrumCards,
    views.OverlayView: OverlayCards,
    views.TableView: RowCards,
    views.StatisticsView: StatisticsCards,
    views.KpiView: KpiCards,
    views.VerdictsView: LimitCards,
    views.EventView: EventCards,
    views.FormulaView: FormulaCards,
}


def cards_for(results: Results, entities: Sequence[StoredEntity]) -> list[Cards]:
    """Group the entities by what draws them, so that each group's facts are read together."""
    groups = defaultdict(list)
    for entity in entities:
        groups[BY_VIEW[type(entity.view)]].append(entity)
    return [kind(results, members) for kind, members in groups.items()]
