from impulse import Page

__all__ = ["Page"]
