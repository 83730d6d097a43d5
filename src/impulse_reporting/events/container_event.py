from impulse import ContainerEvent

__all__ = ["ContainerEvent"]
