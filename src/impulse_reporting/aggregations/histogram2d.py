from impulse import Histogram2D, Histogram2DCustomWeights, Histogram2DDistance, Histogram2DDuration

__all__ = ["Histogram2D", "Histogram2DCustomWeights", "Histogram2DDistance", "Histogram2DDuration"]
